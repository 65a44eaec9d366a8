"""Measures a stage while it runs: its steps, its calls and its progress."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum

import msgspec
from rich.filesize import decimal

log = logging.getLogger(__name__)

ProgressListener = Callable[[str, int, int], None]
"""Takes what is being done, how much of it is done, and the total."""

UPLOADING, DOWNLOADING = "Uploading", "Downloading"
"""The activities that are counted in bytes."""

_WRITES = frozenset({("storage", "write"), ("storage", "delete"), ("dataset", "register")})


def is_write(service: str, operation: str) -> bool:
    return (service, operation) in _WRITES


def amount(activity: str, done: int, total: int, seconds: float) -> str:
    """How far an activity has come, and how fast."""
    rate = done / max(seconds, 1)  # a shorter time says little
    if activity in (UPLOADING, DOWNLOADING):
        return f"{decimal(done)} of {decimal(total)}, {decimal(round(rate))} a second"
    return f"{done:,} of {total:,}, {rate:.0f} a second"


class Step(StrEnum):
    """A share of a stage's wall time. Steps never overlap."""

    READ_INPUT = "read input"
    PARSE = "parse and prepare"
    WAIT_FOR_SCHEMA = "wait for Schema"
    VALIDATE = "check against schemas"
    LINK = "link records"
    WAIT_FOR_SEARCH = "wait for Search"
    WAIT_FOR_LEGAL = "wait for Legal"
    WAIT_FOR_STORAGE = "wait for Storage"
    DOWNLOAD = "download files"
    COMPARE = "compare and batch"
    WORK_FILES = "work files"


class Call(msgspec.Struct, array_like=True, gc=False):
    """One call to a service."""

    service: str
    operation: str
    started: float  # seconds since the epoch
    seconds: float
    status: int  # 0 when no reply came
    records: int


class Pacing(msgspec.Struct):
    """What the pacer had learnt about writing when saving ended."""

    in_flight: int
    most_in_flight: int
    batch_size: int
    deadline_seconds: float | None  # after which a write was cut off for its size
    found_queue: bool
    seconds_held_up: float  # while a slot was free, but every record waited for one that it refers to


class StageMeasures(msgspec.Struct):
    """All that was measured in one stage."""

    name: str
    started: float
    seconds: float
    cpu_seconds: float
    steps: dict[Step, float]
    calls: list[Call]
    retries: dict[str, int]
    pacing: Pacing | None = None
    processes: int = 1  # that worked side by side, and whose CPU time is added up


class Meter:
    """Steps are timed on the stage's own thread; calls may be noted from any."""

    def __init__(self, listener: ProgressListener | None = None) -> None:
        self.progress = listener or LoggedProgress()
        self.begin("", Step.PARSE)

    def begin(self, stage: str, step: Step) -> None:
        """Start a stage. Time outside any `step` block is booked on the step given here."""
        self._stage, self._step = stage, step
        self._started, self._cpu_started, self._booked_until = time.time(), time.process_time(), time.perf_counter()
        self._steps: dict[Step, float] = defaultdict(float)
        self.calls: list[Call] = []
        self.retries: dict[str, int] = defaultdict(int)
        self.pacing: Pacing | None = None

    @contextmanager
    def step(self, step: Step) -> Iterator[None]:
        outer = self._switch(step)
        try:
            yield
        finally:
            self._switch(outer)

    def measures(self) -> StageMeasures:
        self._switch(self._step)
        seconds, cpu_seconds = sum(self._steps.values()), time.process_time() - self._cpu_started
        steps, calls, retries = dict(self._steps), list(self.calls), dict(self.retries)
        return StageMeasures(self._stage, self._started, seconds, cpu_seconds, steps, calls, retries, self.pacing)

    def _switch(self, step: Step) -> Step:
        now, previous = time.perf_counter(), self._step
        self._steps[previous] += now - self._booked_until
        self._booked_until, self._step = now, step
        return previous


class LoggedProgress:
    """Logs progress and rate once an activity has lasted a while."""

    def __init__(self, every_seconds: float = 10) -> None:
        self._every = every_seconds
        self._started: dict[str, float] = {}  # by activity, since uploading and saving take turns
        self._logged = 0.0

    def __call__(self, activity: str, done: int, total: int) -> None:
        now = time.monotonic()
        if activity not in self._started:
            self._started[activity] = self._logged = now
        elif now - self._logged > self._every:
            self._logged = now
            log.info("%s: %s", activity, amount(activity, done, total, now - self._started[activity]))


class ByteCount:
    """A total that many threads add to."""

    def __init__(self) -> None:
        self.total = 0
        self._lock = threading.Lock()

    def add(self, count: int) -> None:
        with self._lock:
            self.total += count
