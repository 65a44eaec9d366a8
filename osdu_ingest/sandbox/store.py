"""Every version of every record, as an append-only log in SQLite.

The index by id lives in memory and is rebuilt on opening. On disk, an index over scattered ids would cost a page for
each record written, and writes would slow down as the database grows.
"""

import random
import sqlite3
import sys
import threading
import time
import weakref
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from osdu_ingest.errors import UsageError
from osdu_ingest.sandbox.json_values import timestamp

FORMAT = 1
_COLUMNS = "row, previous, id, version, deleted, kind, viewers, owners"
_CREATE = f"""
    PRAGMA page_size = 16384;
    BEGIN;
    CREATE TABLE entries (
        row INTEGER PRIMARY KEY, previous INTEGER NOT NULL, id TEXT NOT NULL, version INTEGER NOT NULL,
        deleted INTEGER NOT NULL, kind TEXT NOT NULL, viewers TEXT NOT NULL, owners TEXT NOT NULL, body BLOB NOT NULL
    );
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""

Record = dict[str, Any]


class Entry(msgspec.Struct, frozen=True, gc=False):
    """A version of a record, or its deletion. `previous` is the row of the entry before, or 0."""

    row: int
    previous: int
    id: str
    version: int
    deleted: bool
    kind: str
    viewers: tuple[str, ...]
    owners: tuple[str, ...]

    @property
    def readers(self) -> tuple[str, ...]:
        return self.viewers + self.owners


class _Creation(msgspec.Struct):
    createUser: str
    createTime: str


class Store:
    """The sandbox's records."""

    def __init__(self, path: str | Path | None) -> None:
        self._database = _open(path)
        self.close = weakref.finalize(self, self._database.close)
        # The server's thread and its owner's both come here.
        self._lock = threading.RLock()
        self._latest: dict[str, Entry] = {}
        self._last_row = self.version_count = self.record_count = self._last_version = 0
        for columns in self._database.execute(f"SELECT {_COLUMNS} FROM entries ORDER BY row"):
            self._index(_entry(*columns))

    def latest(self, record_id: str) -> Entry | None:
        """The newest entry, which may be a deletion."""
        return self._latest.get(record_id)

    def live(self, record_id: str) -> Entry | None:
        entry = self._latest.get(record_id)
        return entry if entry and not entry.deleted else None

    def ids(self) -> list[str]:
        return list(self._latest)

    def history(self, record_id: str) -> Iterator[Entry]:
        """Newest first."""
        entry = self._latest.get(record_id)
        while entry:
            yield entry
            entry = _entry(*self._select(_COLUMNS, entry.previous)) if entry.previous else None

    def versions(self, record_id: str) -> list[int]:
        return sorted({entry.version for entry in self.history(record_id)})

    def text(self, entry: Entry) -> bytes:
        body: bytes = self._select("body", entry.row)[0]
        return body

    def record(self, entry: Entry) -> Record:
        return msgspec.json.decode(self.text(entry), type=Record)

    def write(self, records: Sequence[Record], user: str) -> list[Entry]:
        """Stores the records in consecutive rows, under one new version."""
        with self._lock:
            moment = timestamp(datetime.now(UTC))
            version = max(time.time_ns() // 1_000_000 * 1000 + random.randint(1, 1000), self._last_version + 1)
            created = {"version": version, "createUser": user, "createTime": moment}
            rows: list[tuple[Any, ...]] = []
            for record in records:
                stamp = created
                if earlier := self._latest.get(record["id"]):
                    creation = msgspec.json.decode(self.text(earlier), type=_Creation)
                    stamp = created | msgspec.structs.asdict(creation) | {"modifyUser": user, "modifyTime": moment}
                rows.append(_row(record | stamp, earlier, self._last_row + len(rows) + 1, deleted=False))
            return self._append(rows)

    def delete(self, entries: Sequence[Entry]) -> list[Entry]:
        with self._lock:
            numbered = enumerate(entries, self._last_row + 1)
            return self._append([_row(self.record(entry), entry, row, deleted=True) for row, entry in numbered])

    def _append(self, rows: list[tuple[Any, ...]]) -> list[Entry]:
        with self._database:
            self._database.executemany("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        entries = [_entry(*row[:-1]) for row in rows]
        for entry in entries:
            self._index(entry)
        return entries

    def _index(self, entry: Entry) -> None:
        self.record_count += (not entry.deleted) - (self.live(entry.id) is not None)
        self.version_count += not entry.deleted
        self._latest[entry.id] = entry
        self._last_row = entry.row
        self._last_version = max(self._last_version, entry.version)

    def _select(self, columns: str, row: int) -> Any:
        with self._lock:
            return self._database.execute(f"SELECT {columns} FROM entries WHERE row = ?", (row,)).fetchone()


def _row(record: Record, earlier: Entry | None, row: int, deleted: bool) -> tuple[Any, ...]:
    acl = record.get("acl", {})
    return (
        row,
        earlier.row if earlier else 0,
        record["id"],
        record["version"],
        int(deleted),
        record.get("kind", ""),
        " ".join(acl.get("viewers", ())),
        " ".join(acl.get("owners", ())),
        msgspec.json.encode(record),
    )


def _entry(
    row: int, previous: int, record_id: str, version: int, deleted: int, kind: str, viewers: str, owners: str
) -> Entry:
    return Entry(row, previous, record_id, version, bool(deleted), sys.intern(kind), _groups(viewers), _groups(owners))


@lru_cache(maxsize=1024)
def _groups(joined: str) -> tuple[str, ...]:
    """Cached so that a million entries share a few tuples."""
    return tuple(joined.split())


def _open(path: str | Path | None) -> sqlite3.Connection:
    try:
        # An empty name gives a temporary database, which SQLite removes by itself.
        database = sqlite3.connect(path or "", timeout=0, check_same_thread=False)
    except sqlite3.Error as error:
        raise UsageError(f"The sandbox cannot open {path}: {error}.") from None
    try:
        _prepare(database)
    except sqlite3.Error as error:
        database.close()
        raise UsageError(f"The sandbox cannot use {path}: {error}.") from None
    return database


def _prepare(database: sqlite3.Connection) -> None:
    # A second sandbox on the file would not see this one's index, so the lock is held until closing.
    database.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF")
    (found,) = database.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        raise sqlite3.DatabaseError(f"it has format {found} and this release reads up to {FORMAT}; upgrade osdu-ingest")
    if found == FORMAT:
        database.executescript("BEGIN EXCLUSIVE; COMMIT")
    elif database.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise sqlite3.DatabaseError("it is another program's database")
    else:
        database.executescript(_CREATE)
