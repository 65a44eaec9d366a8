"""Rejects records whose ancestry parents cannot be stored before them."""

from collections.abc import Iterator, Mapping

from osdu_ingest.common.graph import components
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.state.load import Load, Outcome

_PATH = "/ancestry/parents"


def reject_impossible_ancestry(load: Load, by_id: Mapping[str, int], needs: Mapping[int, list[int]]) -> None:
    children = [index for index in load.having(Outcome.PENDING) if load.entries[index].open_parents]
    if not children:
        return
    cycle_of = {member: members[0] for members in components(needs) for member in members}

    def faults(child: int) -> Iterator[Finding]:
        for parent_id in load.entries[child].open_parents:
            if (parent := by_id.get(parent_id)) is None:
                message = f"The parent {parent_id} is not in this load, so it needs a version."
                yield Finding(Code.INVALID_ANCESTRY, _PATH, message, "no version")
            elif parent == child or cycle_of[parent] == cycle_of[child]:
                message = f"The parent {parent_id} must be stored first, yet it is or depends on this very record."
                yield Finding(Code.INVALID_ANCESTRY, _PATH, message, "cycle")

    for child in children:
        if findings := list(faults(child)):
            load.reject(child, findings)
