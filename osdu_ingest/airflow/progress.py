"""How far a running task has come: a small file in the run's work folder, which the run's tab reads."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from rich.filesize import decimal

from osdu_ingest.common.locations import afresh
from osdu_ingest.common.writing import write_atomically
from osdu_ingest.state.meter import DOWNLOADING, UPLOADING, LoggedProgress

log = logging.getLogger(__name__)

CAUSE = "osdu_cause"  # the XCom that tells the tab why a task failed, even if its `errors` are the whole run's

_SECONDS_BETWEEN_NOTES = 3


class Progress(msgspec.Struct, frozen=True):
    """What a task was last seen doing."""

    noted: float = 0  # seconds since the epoch
    activity: str = ""
    done: int = 0
    total: int = 0
    trouble: str = ""  # why a call is being repeated, if the task has come no further since

    @property
    def amount(self) -> str:
        """Such as "Saving: 1,500 of 20,000 records"."""
        if not self.total:
            return ""
        activity, _, unit = self.activity.removesuffix(")").partition(" (")
        if unit == "KB" or activity in (UPLOADING, DOWNLOADING):
            scale = 1000 if unit else 1
            return f"{activity}: {decimal(self.done * scale)} of {decimal(self.total * scale)}"
        return f"{activity}: {self.done:,} of {self.total:,} {unit or 'records'}"


class ProgressNotes(logging.Handler):
    """Takes a task's progress, and the warnings about calls that it has to repeat."""

    def __init__(self, find_file: Callable[[], Path], every_seconds: float = _SECONDS_BETWEEN_NOTES) -> None:
        super().__init__(logging.WARNING)
        self._find_file, self._every_seconds = find_file, every_seconds
        self._log_progress = LoggedProgress()
        self._position, self._trouble = ("", 0, 0), ""

    def __call__(self, activity: str, done: int, total: int) -> None:
        self._log_progress(activity, done, total)
        if (activity, done, total) != self._position:
            self._position, self._trouble = (activity, done, total), ""

    def emit(self, record: logging.LogRecord) -> None:
        self._trouble = record.getMessage()

    @contextmanager
    def kept(self) -> Iterator[None]:
        """A thread does the writing, so a slow store never holds up the load. A short task writes nothing."""
        from osdu_ingest.platform import retries

        ended = threading.Event()
        threading.Thread(target=self._write_until, args=[ended], name="osdu-progress", daemon=True).start()
        retries.log.addHandler(self)
        try:
            yield
        finally:
            retries.log.removeHandler(self)
            ended.set()

    def _write_until(self, ended: threading.Event) -> None:
        written, has_warned = Progress(), False
        while not ended.wait(self._every_seconds):
            if (latest := Progress(0, *self._position, self._trouble)) == written:
                continue
            try:
                with write_atomically(self._find_file()) as file:
                    file.write(msgspec.json.encode(msgspec.structs.replace(latest, noted=time.time())))
                written = latest
            except Exception as error:  # each store has errors of its own, and the load can do without the note
                if not has_warned:
                    log.warning("The run's tab cannot show this task's progress: %s", error)
                has_warned = True


def read_progress(file: Path, started: float) -> Progress | None:
    """None if the file is from before the task `started`, and so from an earlier attempt or a deleted run."""
    try:
        progress = msgspec.json.decode(afresh(file).read_bytes(), type=Progress)
    except Exception:  # the task's state is worth showing even if the store is out of reach
        return None
    return progress if progress.noted >= started else None
