"""Tells the report's changes as values that were removed, added or changed."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from osdu_ingest.common.phrases import agreeing, counted, joined
from osdu_ingest.records.changes import MOST_CHANGES_KEPT, is_access
from osdu_ingest.report.model import Change, Report

_VERBS_IN_VERIFY = {"removed": "only stored", "added": "only in input", "changed": "differs"}


class Weight(IntEnum):
    """The order in which edits are shown."""

    REMOVAL = 0
    ACCESS = 1
    OTHER = 2


class Edit(NamedTuple):
    """One value that is removed, added or changed. A report of the first release has no values."""

    verb: str
    path: str
    old: str | None
    new: str | None
    of_items: bool = False  # whether the value is some items of the list at the path

    @property
    def weight(self) -> Weight:
        return Weight.REMOVAL if self.verb == "removed" else Weight.ACCESS if is_access(self.path) else Weight.OTHER

    @property
    def field(self) -> str:
        return f"items of {self.path}" if self.of_items else self.path

    def verb_in(self, report: Report) -> str:
        return _VERBS_IN_VERIFY[self.verb] if report.mode == "verify" else self.verb

    def __str__(self) -> str:
        values = " -> ".join(filter(None, (self.old, self.new)))
        return f"{self.field}: {values}" if values else self.field


def edits_of(change: Change) -> list[Edit]:
    edits = [] if change.values else [Edit("changed", path, None, None) for path in change.paths]
    for value in change.values:
        if value.removed_items:
            edits.append(Edit("removed", value.path, value.removed_items, None, of_items=True))
        if value.added_items:
            edits.append(Edit("added", value.path, None, value.added_items, of_items=True))
        if not (value.removed_items or value.added_items):
            verb = "removed" if value.new is None else "added" if value.old is None else "changed"
            edits.append(Edit(verb, value.path, value.old, value.new))
    return sorted(edits, key=lambda edit: edit.weight)


def weightiest_first(report: Report) -> list[Change]:
    return sorted(report.changes, key=lambda change: min((edit.weight for edit in edits_of(change)), default=0))


def changes_title(report: Report) -> str:
    if report.mode == "verify":
        return "How the platform differs from the input"
    return f"What the {'undo' if report.undoes else 'updates'} {'would change' if report.dry_run else 'changed'}"


def changes_alert(report: Report) -> str:
    """Counts the records with a removal or a change of access, which a reader must not overlook among many."""
    losing = sum(any(edit.verb == "removed" for edit in edits_of(change)) for change in report.changes)
    with_other_access = sum(any(map(is_access, change.paths)) for change in report.changes)
    if report.mode == "verify":
        phrases = "has|have a stored value that the input lacks", "differs|differ in acl or legal"
    elif report.dry_run:
        phrases = "would lose a value", "would get another acl or legal block"
    else:
        phrases = "lost a value", "got another acl or legal block"
    parts = [
        f"{counted(number, 'record')} {agreeing(number, phrase)}"
        for number, phrase in zip((losing, with_other_access), phrases, strict=True)
        if number
    ]
    return f"{joined(parts)}." if parts else ""


def edit_lines(report: Report, change: Change) -> Iterator[str]:
    """A line for each edit of one record. The lines are not yet made printable."""
    width = max(map(len, _VERBS_IN_VERIFY.values())) if report.mode == "verify" else len("removed")
    yield from (f"{edit.verb_in(report):{width}}  {edit}" for edit in edits_of(change))
    if change.more:
        yield unlisted_changes(change)


def unlisted_changes(change: Change) -> str:
    return (
        f"and {counted(change.more, 'more change')}. A report keeps {MOST_CHANGES_KEPT} for each record, "
        "so compare the two versions to see the rest."
    )
