"""Finds things in the journal quickly. It holds nothing of its own, so it can always be made again from the journal.

A run works on a private copy in SQLite. If it adds much to the copy, it saves the copy for the next run.
"""

import hashlib
import shutil
import sqlite3
import threading
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from osdu_ingest.common.locations import open_locally
from osdu_ingest.common.writing import write_atomically
from osdu_ingest.history.journal import Journal, Segment
from osdu_ingest.history.tables import EVENT_COLUMNS, TABLES, add_events, add_segment

_LAYOUT = hashlib.sha256(TABLES.encode()).hexdigest()[:16]  # an index with other tables is not used
_SEGMENTS_WORTH_SAVING = 20
_EVENTS_WORTH_SAVING = 5000


class Index:
    """A private copy of the saved index, in a scratch folder. Only `own_writes` may be used by several threads."""

    def __init__(self, journal: Journal, saved: Path, scratch: Path) -> None:
        self._journal, self._saved, self._copy = journal, saved, scratch / "index"
        self.own_writes = OwnWrites(journal, scratch / "own-writes")
        self.database = self._restored() or self._emptied()

    def catch_up(self) -> None:
        """Add the segments that the copy lacks. Raises HistoryError."""
        present, known = self._journal.names(), self._known()
        # Segments must be added in order, so a file that is gone, or has appeared among older ones, means a new start.
        if present[: len(known)] != known:
            self.database.close()
            self.database, known = self._emptied(), []
        new = present[len(known) :]
        events = self._add(new, self._journal.read)
        if len(new) >= _SEGMENTS_WORTH_SAVING or events >= _EVENTS_WORTH_SAVING:
            with suppress(Exception):  # a history that the user may only read must still serve a dry run
                self._save()

    def save_with_own_writes(self) -> None:
        """After a large run, this spares the next one from reading all that it wrote. Call it last."""
        own = self.own_writes
        if own.events < _EVENTS_WORTH_SAVING:
            return
        with suppress(Exception):  # the next run catches up from the journal instead
            new = own.names()
            # Another run's segments would have to go between ours.
            if self._journal.names() == self._known() + new:
                self.database.execute("ATTACH ? AS own", (str(own.finish()),))
                self.database.execute("INSERT OR REPLACE INTO main.events SELECT * FROM own.events ORDER BY id, ord")
                self._add(new, own.remainder)
                self._save()

    def close(self) -> None:
        self.database.close()
        self.own_writes.close()

    def _known(self) -> list[str]:
        return [name for (name,) in self.database.execute("SELECT name FROM segments ORDER BY name")]

    def _add(self, names: list[str], read: Callable[[str], Segment]) -> int:
        """Gives the number of events."""
        events = 0
        for name in names:
            add_segment(self.database, name, segment := read(name))
            events += len(segment.events)
        self.database.commit()
        return events

    def _save(self) -> None:
        with write_atomically(self._saved) as file, zipfile.ZipFile(file, "w") as archive:
            archive.write(self._copy, _LAYOUT)

    def _restored(self) -> sqlite3.Connection | None:
        try:
            # The archive is there for its checksum.
            with open_locally(self._saved) as file, zipfile.ZipFile(file) as archive, self._copy.open("wb") as target:
                shutil.copyfileobj(archive.open(_LAYOUT), target, 2**20)
        except Exception:  # whether it is missing, damaged or out of reach, the journal has it all
            return None
        return _connect(self._copy)

    def _emptied(self) -> sqlite3.Connection:
        self._copy.unlink(missing_ok=True)
        return _connect(self._copy, TABLES)


class OwnWrites:
    """Indexes a run's events as it writes them, but apart, since its queries must see only what came before it."""

    def __init__(self, journal: Journal, path: Path) -> None:
        self._journal, self._path, self._lock = journal, path, threading.Lock()
        # With the order first in the key, each segment's rows lie together and are quick to add and to update.
        self._database = _connect(path, f"CREATE TABLE events ({EVENT_COLUMNS}, PRIMARY KEY (ord, id)) WITHOUT ROWID")
        self._orders: set[int] = set()
        self._remainders: dict[str, Segment | None] = {}  # by file name
        self.events = 0

    def add(self, name: str, segment: Segment) -> None:
        with self._lock:
            self._orders.add(segment.order)
            own = [result for result in segment.results if result.order in self._orders]
            try:
                add_events(self._database, segment.order, segment.events, own)
            except sqlite3.Error:  # the load goes on, but `finish` will fail, so that no half of it is saved
                self._database.close()
            # Other parts can be too large to keep in memory, so such a segment is read again at the end.
            self._remainders[name] = None if segment.other_parts else self._without_own(segment)
            self.events += len(segment.events)

    def names(self) -> list[str]:
        """Oldest first."""
        return sorted(self._remainders)

    def remainder(self, name: str) -> Segment:
        """The segment, less what is indexed here. Raises HistoryError."""
        return self._remainders[name] or self._without_own(self._journal.read(name))

    def finish(self) -> Path:
        """The database's file, to which nothing more is added. Raises sqlite3.Error if it is incomplete."""
        with self._lock:
            self._database.commit()
            self._database.close()
        return self._path

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _without_own(self, segment: Segment) -> Segment:
        others = [result for result in segment.results if result.order not in self._orders]
        return msgspec.structs.replace(segment, events=[], results=others)


def _connect(path: Path, tables: str = "") -> sqlite3.Connection:
    database = sqlite3.connect(path, check_same_thread=False, cached_statements=16)
    database.executescript(f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -16000; {tables}")
    return database
