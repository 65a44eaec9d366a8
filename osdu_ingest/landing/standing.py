"""Finds the records that the platform really holds as a later interval has them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from osdu_ingest.common.json_text import encode
from osdu_ingest.history.claims import BEFORE_ALL
from osdu_ingest.history.history import EventNote, History
from osdu_ingest.platform.storage import MAX_IDS_PER_READ, Storage
from osdu_ingest.stages.save.baseline import has_landed

_IDS_PER_QUERY = 20_000
_CLAIMS = "SELECT id, rank, ord FROM claims WHERE scope = ? AND id IN (SELECT value FROM json_each(?))"
_INTENDED_EVENTS = """
    SELECT intents.rank, events.id, events.ord, action, is_new, digest, ending, version
    FROM intents JOIN events ON events.id = intents.id AND events.ord > intents.ord
    JOIN segments AS own ON own.ord = intents.ord JOIN segments AS other ON other.ord = events.ord
    WHERE scope = ? AND intents.id IN (SELECT value FROM json_each(?))
    AND own.run = other.run AND action != 'delete' AND ending IS NOT 'refused'
"""
_LAST_FRESH_START = """
    SELECT events.id, max(events.ord)
    FROM events JOIN segments ON segments.ord = events.ord LEFT JOIN runs ON runs.id = segments.run
    WHERE events.id IN (SELECT value FROM json_each(?)) AND (
        is_new OR (action = 'delete' AND ending = 'done')
        OR (ending IS NOT 'refused' AND json_extract(CAST(start AS TEXT), '$.undoes') IS NOT NULL)
    ) GROUP BY events.id
"""


def stored_later(
    history: History, storage: Storage, scope: str, ranks: Mapping[str, str], from_ledger: Mapping[str, str]
) -> set[str]:
    """The ids that an interval above their rank has stored, and that were not created anew, undone or deleted since."""
    orders = {each: BEFORE_ALL for each, rank in from_ledger.items() if each in ranks and rank > ranks[each]}
    for record_id, rank, order in _rows(history, _CLAIMS, ranks, scope):
        if rank > ranks[record_id]:
            orders[record_id] = order
        elif order != BEFORE_ALL:
            orders.pop(record_id, None)
    intended = _rows(history, _INTENDED_EVENTS, ranks, scope)
    notes = [EventNote._make(row) for rank, *row in intended if rank > ranks[row[0]]]
    for note in _landed(history, storage, notes):
        orders[note.id] = max(note.order, orders.get(note.id, BEFORE_ALL))
    void = {each for each, order in _rows(history, _LAST_FRESH_START, orders) if order > orders[each]}
    return orders.keys() - void


def _landed(history: History, storage: Storage, notes: list[EventNote]) -> Iterator[EventNote]:
    yield from (note for note in notes if note.ending == "done")
    doubtful = [note for note in notes if note.ending != "done"]
    for start in range(0, len(doubtful), MAX_IDS_PER_READ):
        some = doubtful[start : start + MAX_IDS_PER_READ]
        held = storage.read(sorted({note.id for note in some})).records
        for note in some:
            if (stored := held.get(note.id)) and has_landed(history.event(note), stored.content(), stored.version):
                yield note


def _rows(history: History, statement: str, ids: Iterable[str], *values: str) -> Iterator[Any]:
    listed = list(ids)
    for start in range(0, len(listed), _IDS_PER_QUERY):
        yield from history.query(statement, *values, encode(listed[start : start + _IDS_PER_QUERY]).decode())
