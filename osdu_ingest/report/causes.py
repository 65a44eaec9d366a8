"""Groups rejections and warnings by their root cause."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from osdu_ingest.records.findings import ADVICE, Code, Finding, shortened
from osdu_ingest.records.ids import type_name
from osdu_ingest.report.cause_titles import cause_title
from osdu_ingest.report.model import Cause, Example, WarningCause
from osdu_ingest.report.origins import file_finder
from osdu_ingest.state.load import Load, Outcome

_EXAMPLES = 3


@dataclass(slots=True)
class _Group:
    code: Code
    topic: str
    members: list[int] = field(default_factory=list)
    dependants: int = 0
    missing_ids: set[str] = field(default_factory=set)
    files: Counter[str] = field(default_factory=Counter)
    hinted: list[Example] = field(default_factory=list)
    plain: list[Example] = field(default_factory=list)

    def description(self) -> dict[str, Any]:
        """What the report says of a rejection's cause and of a warning's alike."""
        at_fault = len(self.members) - self.dependants
        return {
            "code": self.code,
            "title": cause_title(self.code, self.topic, at_fault, self.dependants, len(self.missing_ids)),
            "records": len(self.members),
            "examples": [*self.hinted, *self.plain][:_EXAMPLES],
            "remedy": ADVICE[self.code].remedy,
            "files": dict(self.files.most_common()),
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
    file_of = file_finder(load)

    def group_of(finding: Finding) -> _Group:
        key = finding.code, _topic(finding)
        return groups.get(key) or groups.setdefault(key, _Group(*key))

    @cache  # a root may have thousands of findings and thousands of dependants
    def groups_of_root(root: int) -> list[_Group]:
        return list({id(group): group for group in map(group_of, findings[root])}.values())

    for index in indexes:
        if index in blame:
            for group in groups_of_root(blame[index]):
                group.members.append(index)
                group.dependants += 1
            continue
        for finding in findings[index]:
            group = group_of(finding)
            if finding.code is Code.MISSING_REFERENCE:
                group.missing_ids.add(finding.subject)
            if group.members[-1:] == [index]:
                continue
            group.members.append(index)
            if file := file_of(index):
                group.files[file] += 1
            if len(examples := group.hinted if finding.hint else group.plain) < _EXAMPLES:
                entry = load.entries[index]
                examples.append(Example(id=shortened(entry.id) or None, source=entry.source, finding=finding))
    return sorted(groups.values(), key=lambda group: -len(group.members))


def _topic(finding: Finding) -> str:
    if finding.code is Code.MISSING_REFERENCE:
        return type_name(finding.subject)
    return finding.subject
