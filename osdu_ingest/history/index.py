"""Finds things in the journal quickly. It holds nothing of its own, so it can always be made again from the journal.

A run works on a private copy in SQLite, and brings that up to date. Now and then it leaves its copy for the next run.
"""

import hashlib
import shutil
import sqlite3
import zipfile
from contextlib import suppress
from pathlib import Path

from osdu_ingest.common.json_text import encode
from osdu_ingest.common.locations import open_locally, write_atomically
from osdu_ingest.history import claims, keys, names
from osdu_ingest.history.journal import NOTHING, Journal, Segment

_TABLES = f"""
    CREATE TABLE segments (name TEXT PRIMARY KEY, run TEXT, ord INTEGER) WITHOUT ROWID;
    CREATE INDEX segments_by_order ON segments (ord);
    CREATE TABLE runs (id TEXT PRIMARY KEY, start BLOB, end BLOB) WITHOUT ROWID;
    CREATE TABLE events (
        id TEXT, ord INTEGER, action TEXT, is_new INTEGER, digest BLOB, ending TEXT, version INTEGER,
        PRIMARY KEY (id, ord)
    ) WITHOUT ROWID;
    {names.TABLES} {claims.TABLES} {keys.TABLES}
"""
_LAYOUT = hashlib.sha256(_TABLES.encode()).hexdigest()[:16]  # an index with other tables is not used
_SEGMENTS_WORTH_SAVING = 20
_EVENTS_WORTH_SAVING = 5000


def digest(text: bytes | memoryview) -> bytes:
    return hashlib.sha256(text).digest()[:12]


def open_index(journal: Journal, saved: Path, copy: Path) -> sqlite3.Connection:
    """Raises HistoryError."""
    index, present = _restore(saved, copy), journal.names()
    known = {name for (name,) in index.execute("SELECT name FROM segments")}
    new = [name for name in present if name not in known]
    if len(present) - len(new) < len(known):  # somebody has taken a file out of the journal
        index.close()
        index, new = _create(copy), present
    events = 0
    for name in new:
        events += _apply(index, name, journal.read(name))
    index.commit()
    if len(new) >= _SEGMENTS_WORTH_SAVING or events >= _EVENTS_WORTH_SAVING:
        # A history that the user may only read still serves a dry run.
        with suppress(Exception), write_atomically(saved) as file, zipfile.ZipFile(file, "w") as archive:
            archive.write(copy, _LAYOUT)
    return index


def _restore(saved: Path, copy: Path) -> sqlite3.Connection:
    try:
        # The archive is there for its checksum.
        with open_locally(saved) as file, zipfile.ZipFile(file) as archive, copy.open("wb") as target:
            shutil.copyfileobj(archive.open(_LAYOUT), target, 2**20)
    except Exception:  # whether it is missing, damaged or out of reach, the journal has it all
        return _create(copy)
    return _connect(copy)


def _create(copy: Path) -> sqlite3.Connection:
    copy.unlink(missing_ok=True)
    index = _connect(copy)
    index.executescript(_TABLES)
    return index


def _connect(copy: Path) -> sqlite3.Connection:
    index = sqlite3.connect(copy, check_same_thread=False)
    index.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -16000")
    return index


def _apply(index: sqlite3.Connection, name: str, segment: Segment) -> int:
    index.execute("INSERT INTO segments VALUES (?, ?, ?)", (name, segment.run, segment.order))
    if segment.start:
        # A retried task goes on with its run, which then has not ended after all.
        index.execute(
            "INSERT INTO runs VALUES (?, ?, NULL) ON CONFLICT DO UPDATE SET end = NULL",
            (segment.run, encode(segment.start)),
        )
    if segment.end:
        index.execute("UPDATE runs SET end = ? WHERE id = ?", (encode(segment.end), segment.run))
    rows = (
        (
            event.id,
            segment.order,
            event.action,
            event.version_before is None,
            None if event.source == NOTHING else digest(memoryview(event.source)),
            "done" if event.action == "adopt" else None,
            event.version_before if event.action == "adopt" else None,
        )
        for event in segment.events
    )
    index.executemany("INSERT OR REPLACE INTO events VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    for order, ending, versions in ((result.order, result.ending, result.versions) for result in segment.results):
        index.executemany(
            "UPDATE events SET ending = ?, version = ? WHERE id = ? AND ord = ? AND ending IS NOT 'done'",
            ((ending, version, record_id, order) for record_id, version in versions.items()),
        )
    for part in filter(None, (segment.membership, segment.claim, *segment.keyed)):
        part.apply(index, segment.order)
    return len(segment.events)
