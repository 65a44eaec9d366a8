"""Tells what the history holds: its runs, one run's writes, or all writes of one record."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec

from osdu_ingest.errors import UsageError
from osdu_ingest.history.history import EventNote, History
from osdu_ingest.history.journal import Ending, Event, RunEnd, RunStart, record_in
from osdu_ingest.history.run_ids import run_named
from osdu_ingest.records.changes import Changes, ValueChange, changes_between

Deed = Literal["create", "update", "delete", "adopt"]
Certainty = Literal["confirmed", "unconfirmed", "refused", "unindexed"]

NO_END = "killed-or-running"

_CERTAINTIES: dict[Ending | None, Certainty] = {
    "done": "confirmed",
    None: "unconfirmed",
    "refused": "refused",
    "unindexed": "unindexed",
}
_EVENTS = """
    SELECT DISTINCT run, id, events.ord, action, is_new, digest, ending, version
    FROM events JOIN segments ON segments.ord = events.ord WHERE {} ORDER BY events.ord, id
"""


@dataclass(slots=True, kw_only=True)
class PastInput:
    """A source that a run read."""

    name: str
    location: str | None
    sha256: str


@dataclass(slots=True, kw_only=True)
class PastRun:
    """One run. If it never said how it ended, its status is `killed-or-running`."""

    id: str
    started: datetime
    ended: datetime | None
    status: str
    user: str
    origin: str
    undoes: str | None
    counts: dict[str, int]
    options: dict[str, Any]
    inputs: list[PastInput]


@dataclass(slots=True, kw_only=True)
class PastWrite:
    """What a run did to a record, or set out to do. To `adopt` is to note a stored record that needed no write."""

    time: datetime
    run: str
    id: str
    action: Deed
    state: Certainty
    place: str
    version_before: int | None
    version: int | None
    changes: list[ValueChange]
    more_changes: int


@dataclass(slots=True)
class Account:
    """Runs and writes, oldest first."""

    subject: Literal["runs", "run", "record"]
    runs: list[PastRun]
    writes: list[PastWrite] = field(default_factory=list)


def account_of(history: History, subject: str | None) -> Account:
    """The subject is a record's id, a run's id or a unique start of one, or None for all runs."""
    if subject is None:
        return Account("runs", _runs(history, "TRUE"))
    if ":" in subject:
        record_id = subject.removesuffix(":")  # the user may have pasted a reference
        if not (writes := _writes(history, "id = ?", record_id)):
            raise UsageError(f"The history at {history.folder} knows no record {subject}.")
        theirs = "id IN (SELECT run FROM segments WHERE ord IN (SELECT ord FROM events WHERE events.id = ?))"
        return Account("record", _runs(history, theirs, record_id), writes)
    run = run_named(subject, [run for (run,) in history.query("SELECT id FROM runs")], history.folder)
    return Account("run", _runs(history, "id = ?", run), _writes(history, "run = ? AND action != 'adopt'", run))


def _runs(history: History, condition: str, *values: str) -> list[PastRun]:
    rows = history.query(f"SELECT id, start, end FROM runs WHERE {condition}", *values)
    return sorted((_run(*row) for row in rows), key=lambda run: run.started)


def _run(run_id: str, start_text: bytes, end_text: bytes | None) -> PastRun:
    start = msgspec.json.decode(start_text, type=RunStart)
    end = msgspec.json.decode(end_text, type=RunEnd) if end_text else None
    return PastRun(
        id=run_id,
        started=datetime.fromtimestamp(start.started, UTC),
        ended=datetime.fromtimestamp(end.ended, UTC) if end else None,
        status=end.status if end else NO_END,
        user=start.user,
        origin=start.origin,
        undoes=start.undoes,
        counts=end.counts if end else {},
        options=start.options,
        inputs=[PastInput(name=each.name, location=each.location, sha256=each.sha256) for each in start.inputs],
    )


def _writes(history: History, condition: str, value: str) -> list[PastWrite]:
    notes = ((run, EventNote._make(row)) for run, *row in history.query(_EVENTS.format(condition), value))
    return [_write(run, note, history.event(note)) for run, note in notes]


def _write(run: str, note: EventNote, event: Event) -> PastWrite:
    changes = Changes([], 0)
    if event.action == "write" and (before := record_in(event.before)):
        changes = changes_between(before, event.as_stored() or {})
    return PastWrite(
        time=datetime.fromtimestamp(note.order / 1e9, UTC),
        run=run,
        id=note.id,
        action=event.action if event.action != "write" else "create" if note.is_new else "update",
        state=_CERTAINTIES[note.ending],
        place=event.place,
        version_before=event.version_before,
        version=note.version,
        changes=changes.shown,
        more_changes=changes.more,
    )
