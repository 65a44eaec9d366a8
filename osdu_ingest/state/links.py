"""Which records of a load refer to which."""

from collections.abc import Iterable, Mapping

from osdu_ingest.records.ids import unversioned_target
from osdu_ingest.state.load import Load


def links_within(load: Load, indexes: Iterable[int], by_id: Mapping[str, int]) -> dict[int, list[int]]:
    """For those of the records that refer to others in `by_id`, these others.

    A reference with a version is none of them: only Storage gives out versions, so only it can satisfy one.
    """
    targets = _Targets(by_id)
    needs = {}
    for index in indexes:
        found = [
            target
            for reference in load.entries[index].references
            if (target := targets[reference]) is not None and target != index
        ]
        if found:
            needs[index] = found
    return needs


class _Targets(dict[str, int | None]):
    def __init__(self, by_id: Mapping[str, int]) -> None:
        self._by_id = by_id

    def __missing__(self, reference: str) -> int | None:
        record_id = unversioned_target(reference)
        target = self[reference] = self._by_id.get(record_id) if record_id else None
        return target
