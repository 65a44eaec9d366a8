"""An account of the history as text, JSON or CSV."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime

import msgspec

from osdu_ingest.common.csv_text import table_lines
from osdu_ingest.common.phrases import counted, printable
from osdu_ingest.history.account import Account, PastRun, PastWrite

_RUN_COLUMNS = ("run", "started", "ended", "status", "user", "origin", "undoes", "counts")
_WRITE_COLUMNS = ("time", "run", "user", "id", "action", "state", "version", "place", "sha256", "path", "old", "new")
_DOUBTS = {
    "unconfirmed": "the run ended without an answer, so the platform may or may not have carried it out",
    "refused": "the platform did not carry it out",
    "unindexed": "Storage failed, so it may be stored without Search knowing of it",
}


def _text(account: Account) -> Iterator[str]:
    lines = {"runs": _runs_text, "run": _run_text, "record": _record_text}[account.subject](account)
    yield from (f"{printable(line)}\n" for line in lines)
    for state in sorted(_DOUBTS.keys() & {write.state for write in account.writes}):
        yield f"Where a write is {state}, {_DOUBTS[state]}.\n"


def _runs_text(account: Account) -> Iterator[str]:
    if not account.runs:
        yield "The history has no runs for this platform and partition."
    for run in account.runs:
        yield f"{run.id}  {_time(run.started)}  {_ending(run)}  {_author(run)}"


def _run_text(account: Account) -> Iterator[str]:
    (run,) = account.runs
    yield f"Run {run.id} was started at {_time(run.started)} {_author(run)}."
    yield f"Status: {_ending(run)}"
    if run.options:
        yield f"Options: {msgspec.json.encode(run.options).decode()}"
    for each in run.inputs:
        yield f"Input: {each.name}  SHA-256 {each.sha256}"
    yield f"{counted(len(account.writes), 'write')}{':' if account.writes else '.'}"
    for write in account.writes:
        yield f"  {_deed(write)}  {write.id}  {write.place}".rstrip()
        yield from _changes_text(write)


def _record_text(account: Account) -> Iterator[str]:
    authors = {run.id: _author(run) for run in account.runs}
    yield account.writes[0].id
    for write in account.writes:
        yield f"  {_time(write.time)}  {_deed(write)}  run {write.run} {authors.get(write.run, '')}".rstrip()
        if write.place:
            yield f"      from {write.place}"
        yield from _changes_text(write)


def _changes_text(write: PastWrite) -> Iterator[str]:
    for change in write.changes:
        yield f"      {change.path}: {change.old or 'absent'} -> {change.new or 'removed'}"
    if write.more_changes:
        yield f"      and {counted(write.more_changes, 'more change')}"


def _deed(write: PastWrite) -> str:
    return write.action if write.state == "confirmed" else f"{write.action} ({write.state})"


def _ending(run: PastRun) -> str:
    return f"{run.status} ({counts})" if (counts := _counts(run)) else run.status


def _author(run: PastRun) -> str:
    return f"by {run.user} on {run.origin}" + (f", to undo {run.undoes}" if run.undoes else "")


def _counts(run: PastRun) -> str:
    return ", ".join(f"{count:,} {outcome}" for outcome, count in run.counts.items() if count)


def _time(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}" if moment else ""


def _json(account: Account) -> list[str]:
    return [msgspec.json.format(msgspec.json.encode(account), indent=1).decode(), "\n"]


def _csv(account: Account) -> Iterator[str]:
    if account.subject != "runs":
        return table_lines(_WRITE_COLUMNS, _write_rows(account))
    rows = (
        (run.id, _time(run.started), _time(run.ended), run.status, run.user, run.origin, run.undoes, _counts(run))
        for run in account.runs
    )
    return table_lines(_RUN_COLUMNS, rows)


def _write_rows(account: Account) -> Iterator[tuple[str | None, ...]]:
    """One for each changed value, or one for a write that has none."""
    users = {run.id: run.user for run in account.runs}
    digests = {(run.id, each.name): each.sha256 for run in account.runs for each in run.inputs}
    for write in account.writes:
        digest = digests.get((write.run, write.place.rpartition("#")[0] or write.place))
        who = _time(write.time), write.run, users.get(write.run)
        what = write.id, write.action, write.state, str(write.version or ""), write.place, digest
        values = [(change.path, change.old, change.new) for change in write.changes]
        if write.more_changes:
            values.append((f"and {counted(write.more_changes, 'more change')}", None, None))
        for value in values or [("", None, None)]:
            yield *who, *what, *value


FORMATS: dict[str, Callable[[Account], Iterable[str]]] = {"text": _text, "json": _json, "csv": _csv}
