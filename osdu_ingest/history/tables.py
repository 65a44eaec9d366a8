"""The tables of the history's index, and how a segment fills them."""

import hashlib
import sqlite3
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from osdu_ingest.common.batches import evenly
from osdu_ingest.common.json_text import encode
from osdu_ingest.history import claims, keys, names
from osdu_ingest.history.journal import NOTHING, Event, Result, Segment

EVENT_COLUMNS = "id TEXT, ord INTEGER, action TEXT, is_new INTEGER, digest BLOB, ending TEXT, version INTEGER"
TABLES = f"""
    CREATE TABLE segments (name TEXT PRIMARY KEY, run TEXT, ord INTEGER) WITHOUT ROWID;
    CREATE INDEX segments_by_order ON segments (ord);
    CREATE TABLE runs (id TEXT PRIMARY KEY, start BLOB, end BLOB) WITHOUT ROWID;
    CREATE TABLE events (
        {EVENT_COLUMNS},
        PRIMARY KEY (id, ord)
    ) WITHOUT ROWID;
    {names.TABLES} {claims.TABLES} {keys.TABLES}
"""
_NOTE_RESULT = """
    INSERT OR REPLACE INTO events SELECT events.id, ord, action, is_new, digest, ?, result.value
    FROM json_each(?) AS result CROSS JOIN events ON events.id = result.key AND ord = ? WHERE ending IS NOT 'done'
"""
_ROWS_PER_INSERT = 500


def digest(text: bytes | memoryview) -> bytes:
    return hashlib.sha256(text).digest()[:12]


def add_segment(index: sqlite3.Connection, name: str, segment: Segment) -> None:
    index.execute("INSERT INTO segments VALUES (?, ?, ?)", (name, segment.run, segment.order))
    if segment.start:
        # A retried task goes on with its run, which then has not ended after all.
        index.execute(
            "INSERT INTO runs VALUES (?, ?, NULL) ON CONFLICT DO UPDATE SET end = NULL",
            (segment.run, encode(segment.start)),
        )
    if segment.end:
        index.execute("UPDATE runs SET end = ? WHERE id = ?", (encode(segment.end), segment.run))
    add_events(index, segment.order, segment.events, segment.results)
    for part in segment.other_parts:
        part.apply(index, segment.order)


def add_events(index: sqlite3.Connection, order: int, events: Iterable[Event], results: Iterable[Result]) -> None:
    insert(index, "events", [_event_row(order, event) for event in events])
    for result in results:
        index.execute(_NOTE_RESULT, (result.ending, encode(result.versions).decode(), result.order))


def insert(index: sqlite3.Connection, table: str, rows: Sequence[tuple[Any, ...]]) -> None:
    """Far quicker than `executemany` beside other threads, since that must win back the GIL after each row."""
    for some in evenly(rows, _ROWS_PER_INSERT):
        places = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
        index.execute(f"INSERT OR REPLACE INTO {table} VALUES {places}", list(chain.from_iterable(some)))


def _event_row(order: int, event: Event) -> tuple[Any, ...]:
    source = None if event.source == NOTHING else digest(memoryview(event.source))
    ending = ("done", event.version_before) if event.action == "adopt" else (None, None)
    return event.id, order, event.action, int(event.version_before is None), source, *ending
