"""Writes one run's part of the history."""

import getpass
import secrets
import socket
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from osdu_ingest.history.history import History
from osdu_ingest.history.journal import FORMAT, Ending, Event, Result, RunStart, Segment

_BYTES_WORTH_A_SEGMENT = 2 * 2**20


def _new_run_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(3)}"


def _local_user() -> str:
    with suppress(OSError, KeyError):  # a container's user may have no name
        return getpass.getuser()
    return "unknown"


@dataclass(frozen=True)
class RunIdentity:
    """What a run is called in the history, who started it and where."""

    id: str = field(default_factory=_new_run_id)
    user: str = field(default_factory=_local_user)
    origin: str = field(default_factory=socket.gethostname)


class Recorder:
    """Gathers a run's events and their results into segments. Only one thread may use it.

    An event that leads to a request must be in the journal first. How it ended can wait for the next segment: should
    the run be killed, the next one finds that out from the platform.
    """

    def __init__(self, history: History, run: RunIdentity, **start: Any) -> None:
        """Keywords are further fields of RunStart."""
        self.journal, self._run = history.journal, run.id
        self._start: RunStart | None = RunStart(started=time.time(), user=run.user, origin=run.origin, **start)
        self._order = history.latest_order()
        self._adoptions: list[Event] = []
        self._bytes_adopted = 0
        self._results: dict[tuple[int, Ending], dict[str, int | None]] = {}
        self.open_events: dict[str, int] = {}  # by id, the order of each event that has not ended
        self.late_writes_over_by = 0.0  # by the monotonic clock, when no unanswered write can land any more

    @property
    def is_full(self) -> bool:
        return self._bytes_adopted > _BYTES_WORTH_A_SEGMENT

    def adopt(self, event: Event) -> None:
        self._adoptions.append(event)
        self._bytes_adopted += len(event.source)

    def confirm(self, record_id: str, order: int, version: int | None) -> None:
        """Note that an earlier run's event took effect after all."""
        self._results.setdefault((order, "done"), {})[record_id] = version

    def suspect(self, ids: Iterable[str]) -> None:
        """These events count as `unindexed` unless they end in another way later."""
        for record_id in ids:
            self._results.setdefault((self.open_events[record_id], "unindexed"), {})[record_id] = None

    def end(self, ending: Ending, versions: Mapping[str, int | None]) -> None:
        for record_id, version in versions.items():
            if (order := self.open_events.pop(record_id, None)) is not None:
                self._results.setdefault((order, ending), {})[record_id] = version

    def segment(self, events: Iterable[Event] = (), **parts: Any) -> Segment:
        """These events, and all that has gathered since the last segment. Keywords are further fields of Segment."""
        self._order = max(time.time_ns(), self._order + 1)
        events = list(events)
        self.open_events |= {event.id: self._order for event in events}
        segment = Segment(
            format=FORMAT,
            run=self._run,
            order=self._order,
            start=self._start,
            events=[*self._adoptions, *events],
            results=[Result(order, ending, versions) for (order, ending), versions in self._results.items()],
            **parts,
        )
        self._adoptions, self._bytes_adopted, self._results = [], 0, {}
        return segment

    def write(self, **parts: Any) -> None:
        """Put a segment into the journal from this thread. Keywords are fields of Segment."""
        self.journal.write(self.segment(**parts))
        self.written()

    def written(self) -> None:
        """Note that a segment is in the journal. Until then each carries the run's start, as any may be the first."""
        self._start = None


def record_aside(history: History, run: RunIdentity, **parts: Any) -> None:
    """Write a segment without the run's start, which only saving announces. Keywords are fields of Segment."""
    recorder = Recorder(history, run)
    recorder.written()
    recorder.write(**parts)
