"""Starts one validating process and talks to it.

It is a plain subprocess. Those of multiprocessing need a guarded main module and cannot be started by a daemon.
"""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from queue import SimpleQueue

from osdu_ingest.errors import IngestError
from osdu_ingest.inputs.sources import Source
from osdu_ingest.stages.validate.channel import Assignment, Channel, Progress, Question
from osdu_ingest.stages.validate.relay import Relay


class WorkerProcess:
    """A running worker, as the load's own process sees it."""

    def __init__(self, process: subprocess.Popen[bytes], channel: Channel) -> None:
        self._process, self._channel = process, channel

    def attend(
        self,
        number: int,
        assignment: Assignment,
        share: Sequence[Source],
        relay: Relay,
        news: SimpleQueue[tuple[int, object]],
    ) -> None:
        """Answer its questions and pass its news on. The last news is always `Finished` or an exception."""
        try:
            self._channel.send(assignment)
            for message in self._channel.messages():
                if isinstance(message, Question):
                    relay.answer(message, share, self._channel)
                    continue
                news.put((number, message))
                if not isinstance(message, Progress):
                    return
            raise IngestError(_explain_death(self._process.wait(), share))
        except Exception as error:
            news.put((number, error))


@contextmanager
def started_worker() -> Iterator[WorkerProcess]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OSDU_")}
    ours, theirs = socket.socketpair()
    with ours:
        ours.settimeout(None)  # the host program may have set a default
        with theirs:
            theirs.settimeout(None)
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "osdu_ingest.stages.validate.worker", str(theirs.fileno())],
                env=environment | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,  # Ctrl-C is for this process to act on
            )
        try:
            yield WorkerProcess(process, Channel(ours))
        finally:
            process.kill()
            process.wait()


def _explain_death(code: int, share: Sequence[Source]) -> str:
    how = f"was ended by signal {-code}" if code < 0 else f"ended with exit code {code}"
    files = share[0].name if len(share) == 1 else f"{share[0].name} to {share[-1].name}"
    return (
        f"The process that validated {files} {how}, so nothing was written. "
        "If memory ran out, split the largest files or allow fewer cores, for example with taskset."
    )
