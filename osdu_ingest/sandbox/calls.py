"""The log of calls.

Ids are kept in tuples, which the garbage collector skips. Walking them in lists would slow a full sandbox down.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from osdu_ingest.sandbox.faults import WRITES


@dataclass(slots=True)
class Call:
    """Logged on arrival. The status is 0 until the reply, and stays 0 when the connection is dropped."""

    endpoint: str
    headers: Mapping[str, str] = field(repr=False)
    ids: tuple[str, ...]
    fault: str | None = None
    status: int = 0


class CallLog:
    """Logs the calls. Without `detailed` it keeps only counters, so that a long-lived sandbox does not grow."""

    def __init__(self, detailed: bool) -> None:
        self._detailed = detailed
        self.calls: list[Call] = []
        self.writes: list[tuple[str, ...]] = []
        self.queue_waits: list[float] = []
        self.counts: Counter[str] = Counter()
        self.throttled_writes = 0
        self.uploaded_bytes = 0

    def arrived(self, call: Call) -> None:
        self.counts[call.endpoint] += 1
        if self._detailed:
            self.calls.append(call)

    def answered(self, call: Call, status: int) -> None:
        call.status = status
        if status == 429 and call.endpoint in WRITES:
            self.throttled_writes += 1

    def stored(self, ids: list[str]) -> None:
        if self._detailed:
            self.writes.append(tuple(ids))

    def waited(self, seconds: float) -> None:
        if self._detailed:
            self.queue_waits.append(seconds)

    def clear(self) -> None:
        self.queue_waits, self.uploaded_bytes = [], 0
        self.calls, self.writes, self.counts, self.throttled_writes = [], [], Counter(), 0
