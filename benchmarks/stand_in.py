"""The sandbox in a process of its own, so that it shares no interpreter with what is timed."""

import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import get_context
from multiprocessing.managers import BaseManager
from pathlib import Path
from typing import Any

from osdu_ingest.sandbox import Sandbox
from osdu_ingest.testing import record


class StandIn:
    """Sets up a sandbox, and reports what it has received."""

    def __init__(self, schemas: Path, port: int, folder: str) -> None:
        tempfile.tempdir = folder  # this process is ended before it could remove gigabytes of uploads itself
        self._sandbox = Sandbox(schemas=schemas, port=port).__enter__()

    def environment(self) -> dict[str, str]:
        sandbox = self._sandbox
        return {"OSDU_URL": sandbox.url, "OSDU_PARTITION": sandbox.partition, "OSDU_TOKEN": sandbox.token}

    def hold(self, ids: list[str]) -> None:
        self._sandbox.put(record(each.split(":")[1], None, {"Name": "Held"}, id=each) for each in ids)

    def add_dataset(self, files: list[Path]) -> str:
        manifests = [text for text in map(Path.read_bytes, files) if b'"acl"' in text]
        return self._sandbox.add_dataset(manifests[0] if len(manifests) == 1 else b"[%b]" % b",".join(manifests))

    def start_measuring(self, **settings: Any) -> None:
        self._sandbox.clear_calls()
        for name, value in settings.items():
            setattr(self._sandbox, name, value)

    def calls(self) -> Counter[str]:
        calls = self._sandbox.calls
        return Counter(call.endpoint for call in calls) + Counter("throttled" for call in calls if call.status == 429)

    def uploaded_bytes(self) -> int:
        return self._sandbox.uploaded_bytes

    def queue_waits(self) -> list[float]:
        return self._sandbox.queue_waits

    def settled_version_count(self) -> int:
        """Waits for writes that a load has left behind, since those count too."""
        while self._sandbox.writes_in_progress:
            time.sleep(0.05)
        return self._sandbox.version_count

    def stop(self) -> None:
        self._sandbox.__exit__()


class _Manager(BaseManager):
    pass


_Manager.register("StandIn", StandIn)


@contextmanager
def stand_in(schemas: Path, port: int = 0) -> Iterator[StandIn]:
    with (
        tempfile.TemporaryDirectory(prefix="osdu-ingest-bench-") as folder,
        _Manager(ctx=get_context("spawn")) as manager,
    ):
        remote = manager.StandIn(schemas, port, folder)
        try:
            yield remote
        finally:
            remote.stop()
