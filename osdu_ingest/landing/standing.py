"""Finds the records that the platform really holds as a later interval has them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from osdu_ingest.common.json_text import encode
from osdu_ingest.history.claims import BEFORE_ALL
from osdu_ingest.history.history import EventNote, History
from osdu_ingest.platform.storage import MAX_IDS_PER_READ, Storage
from osdu_ingest.stages.save.baseline import has_landed

_IDS_PER_QUERY = 20_000
_CLAIMS = """
    SELECT id, rank, claims.ord, run FROM claims LEFT JOIN segments ON segments.ord = claims.ord
    WHERE scope = ?1 AND rank > ?2 AND id IN (SELECT value FROM json_each(?3))
"""
_INTENDED_EVENTS = """
    SELECT intents.rank, own.run, events.id, events.ord, action, is_new, digest, ending, version
    FROM intents JOIN events ON events.id = intents.id AND events.ord > intents.ord
    JOIN segments AS own ON own.ord = intents.ord JOIN segments AS other ON other.ord = events.ord
    WHERE scope = ? AND intents.id IN (SELECT value FROM json_each(?))
    AND own.run = other.run AND action != 'delete' AND ending IS NOT 'refused'
"""
_TURNING_POINTS = """
    SELECT events.id, events.ord, action, is_new, run, json_extract(CAST(start AS TEXT), '$.undoes') AS undoes
    FROM events JOIN segments ON segments.ord = events.ord LEFT JOIN runs ON runs.id = segments.run
    WHERE events.id IN (SELECT value FROM json_each(?)) AND ending IS NOT 'refused' AND (is_new OR undoes IS NOT NULL)
    ORDER BY events.ord
"""


def stored_later(
    history: History, storage: Storage, scope: str, ranks: Mapping[str, str], from_ledger: Mapping[str, str]
) -> set[str]:
    """The ids that an interval above their rank has stored or pruned, unless that was undone or they began anew."""
    claims: dict[str, list[tuple[int, str | None]]] = {  # each with its order and its run
        each: [(BEFORE_ALL, None)] for each, rank in from_ledger.items() if each in ranks and rank > ranks[each]
    }
    for record_id, rank, order, run in _rows(history, _CLAIMS, ranks, scope, min(ranks.values(), default="")):
        if rank > ranks[record_id]:
            claims.setdefault(record_id, []).append((order, run))
    intended = _rows(history, _INTENDED_EVENTS, ranks, scope)
    runs = {EventNote._make(row): run for rank, run, *row in intended if rank > ranks[row[0]]}
    for note in _landed(history, storage, list(runs)):
        claims.setdefault(note.id, []).append((note.order, runs[note]))
    began: dict[str, int] = {}
    undos: dict[tuple[str, str | None], tuple[int, str]] = {}  # by record and undone run: the undo's order and run
    for record_id, order, action, is_new, run, undoes in _rows(history, _TURNING_POINTS, claims):
        if undoes:
            undos[record_id, undoes] = order, run
        if action == "delete" if undoes else is_new:
            began[record_id] = order

    def stands(record_id: str, order: int, run: str | None) -> bool:
        undo = undos.get((record_id, run))
        return undo is None or undo[0] < order or not stands(record_id, *undo)

    return {
        each
        for each, its_claims in claims.items()
        if any(order >= began.get(each, BEFORE_ALL) and stands(each, order, run) for order, run in its_claims)
    }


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
