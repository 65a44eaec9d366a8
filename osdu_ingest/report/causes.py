"""Groups rejections and warnings by their root cause."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from osdu_ingest.common.phrases import counted
from osdu_ingest.records.findings import ADVICE, Code, Finding, shortened
from osdu_ingest.records.ids import type_name
from osdu_ingest.report.model import Cause, Example, WarningCause
from osdu_ingest.state.load import Load, Outcome

_EXAMPLES = 3

_PHRASES = {
    Code.LIMIT_EXCEEDED: "past a limit",
    Code.INVALID_ROW: "from a row that cannot be read",
    Code.INVALID_CELL: "with a cell that does not fit its field",
    Code.INCOMPLETE_LIST: "whose stored list would lose items",
    Code.UNKNOWN_SECTION: "outside the manifest's sections",
    Code.UNRESOLVED_PLACEHOLDER: "with a placeholder left",
    Code.INVALID_RECORD: "in a form that Storage does not keep",
    Code.INVALID_ID: "with an invalid id",
    Code.INVALID_KIND: "with an invalid kind",
    Code.INVALID_ACL: "with an invalid ACL",
    Code.INVALID_LEGAL: "with an invalid legal block",
    Code.INVALID_ANCESTRY: "with invalid ancestry",
    Code.INVALID_DATASET: "with an invalid dataset",
    Code.FILE_NOT_FOUND: "without a file to upload",
    Code.AMBIGUOUS_FILE: "whose file is in doubt",
    Code.CHECKSUM_MISMATCH: "whose checksum does not confirm the file",
    Code.UPLOAD_FAILED: "whose upload failed",
    Code.UNKNOWN_KIND: "of an unknown kind",
    Code.UNUSABLE_SCHEMA: "whose schema is unusable",
    Code.CONFLICTING_DUPLICATE: "with the id of a different record",
    Code.UNKNOWN_SURROGATE_KEY: "with an unknown surrogate key",
    Code.REJECTED_REFERENCE: "with a surrogate key of a rejected record",
    Code.NO_ACCESS: "for which you lack a right",
    Code.STORAGE_REFUSED: "refused by Storage",
    Code.CHANGED_ON_PLATFORM: "that somebody else changed too",
    Code.DELETED_ON_PLATFORM: "that somebody deleted",
    Code.POSSIBLE_DUPLICATE: "that may be stored already under another id",
    Code.CHANGED_SINCE: "changed since the run",
    Code.STILL_REFERRED_TO: "that another still refers to",
    Code.UNKNOWN_FIELD: "with a field that the schema does not know",
    Code.COORDINATES_OUT_OF_RANGE: "with WGS 84 coordinates out of range",
    Code.ID_ENDS_IN_COLON: "whose id ends in a colon",
    Code.UNUSED_STAMP: "left unchanged by an option",
}


@dataclass(slots=True)
class _Group:
    code: Code
    topic: str
    members: list[int] = field(default_factory=list)
    dependants: int = 0
    missing_ids: set[str] = field(default_factory=set)
    hinted: list[Example] = field(default_factory=list)
    plain: list[Example] = field(default_factory=list)

    @property
    def title(self) -> str:
        records = counted(len(self.members), "record")
        if self.code is Code.MISSING_REFERENCE:
            verb = "waits" if len(self.members) == 1 else "wait"
            return f"{records} {verb} on {counted(len(self.missing_ids), f'missing {self.topic} id')}"
        if self.code is Code.SCHEMA_VIOLATION:
            return f"{records} where {self.topic}"
        return f"{records} {_PHRASES[self.code]}" + (f": {self.topic}" if self.topic else "")

    def description(self) -> dict[str, Any]:
        """What the report says of a rejection's cause and of a warning's alike."""
        return {
            "code": self.code,
            "title": self.title,
            "records": len(self.members),
            "examples": [*self.hinted, *self.plain][:_EXAMPLES],
            "remedy": ADVICE[self.code].remedy,
        }


def group_by_cause(load: Load) -> tuple[list[Cause], list[list[int]]]:
    """The causes, the largest first, and for each record of the load the positions of its own."""
    groups = _ranked_groups(load, load.having(Outcome.REJECTED), load.state.findings, load.state.blame)
    shared_list = cache(lambda *positions: list(positions))
    positions = [shared_list()] * len(load.entries)
    for position, group in enumerate(groups):
        for index in group.members:
            positions[index] = shared_list(*positions[index], position)
    causes = [
        Cause(**group.description(), dependants=group.dependants, missing_ids=sorted(group.missing_ids))
        for group in groups
    ]
    return causes, positions


def group_warnings(load: Load) -> list[WarningCause]:
    """The largest group comes first. A record that stands twice in the load counts once."""
    entries, state = load.entries, load.state
    warned = (index for index in sorted(state.warnings) if state.outcomes[index] is not Outcome.DUPLICATE)
    return [
        WarningCause(
            **group.description(),
            ids=[shortened(entries[index].id) or entries[index].source for index in group.members],
        )
        for group in _ranked_groups(load, warned, state.warnings, {})
    ]


def _ranked_groups(
    load: Load, indexes: Iterable[int], findings: Mapping[int, Sequence[Finding]], blame: Mapping[int, int]
) -> list[_Group]:
    groups: dict[tuple[Code, str], _Group] = {}
    for index in indexes:
        root = blame.get(index, index)
        for finding in findings[root]:
            key = finding.code, _topic(finding)
            group = groups.get(key) or groups.setdefault(key, _Group(*key))
            if finding.code is Code.MISSING_REFERENCE:
                group.missing_ids.add(finding.subject)
            if group.members[-1:] == [index]:
                continue
            group.members.append(index)
            if root != index:
                group.dependants += 1
            elif len(examples := group.hinted if finding.hint else group.plain) < _EXAMPLES:
                entry = load.entries[index]
                examples.append(Example(id=shortened(entry.id) or None, source=entry.source, finding=finding))
    return sorted(groups.values(), key=lambda group: -len(group.members))


def _topic(finding: Finding) -> str:
    if finding.code is Code.MISSING_REFERENCE:
        return type_name(finding.subject)
    return finding.subject
