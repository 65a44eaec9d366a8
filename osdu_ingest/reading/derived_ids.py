"""Ids for records that come without one, derived from their content so that every run gives the same.

This is a stored format: a change here would duplicate records on users' platforms. Test vectors fix it.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from osdu_ingest.graph import components
from osdu_ingest.ids import SURROGATE_PREFIX, entity_type
from osdu_ingest.references import REFERRING_BLOCKS, Record

_IN_CYCLE = "\0cycle"


def derive_ids(
    records: Mapping[int, Record], owner_of: Callable[[str], int | None], needs: Mapping[int, list[int]], partition: str
) -> dict[int, str]:
    """The id of each of one manifest's anonymous records, which are keyed by their order in it.

    `owner_of` tells which record a surrogate key names, and `needs` which records each one names so.
    """
    ids: dict[int, str] = {}
    occurrences: Counter[str] = Counter()
    for members in _in_stable_order(needs):
        digests, links = {}, {}
        for member in members:
            digests[member], links[member] = _describe(records[member], owner_of, ids)
        order = _walk(min(members, key=lambda member: (digests[member], member)), links)
        whole = _digest([[digests[member], [order[target] for target in links[member]]] for member in order])
        for member, number in order.items():
            key = _digest([whole, number, occurrences[whole]])[:32]
            ids[member] = f"{partition}:{entity_type(records[member]['kind'])}:{key}"
        occurrences[whole] += 1
    return ids


def _in_stable_order(needs: Mapping[int, list[int]]) -> list[list[int]]:
    """Cycles and lone records, each after all that it needs, and equal records in the manifest's order.

    Equal records need the same records and so share a level. The order of the walk itself will not do:
    it follows key order, which must play no part.
    """
    level: dict[int, int] = {}
    groups = list(components(needs))
    for members in groups:
        deepest = max((level.get(target, 0) for member in members for target in needs[member]), default=0)
        level.update(dict.fromkeys(members, deepest + 1))
    return sorted(groups, key=lambda members: (level[members[0]], min(members)))


def _describe(record: Record, owner_of: Callable[[str], int | None], ids: dict[int, str]) -> tuple[str, list[int]]:
    """A digest of the record's content, and the records of its own cycle that it names, in the order of its keys."""
    links: list[int] = []

    def canonical(value: Any) -> Any:
        if type(value) is str:
            if not value.startswith(SURROGATE_PREFIX) or (target := owner_of(value)) is None:
                return value
            if target in ids:
                return f"{ids[target]}:"
            links.append(target)
            return _IN_CYCLE
        if type(value) is dict:
            return {key: canonical(value[key]) for key in sorted(value) if value[key] is not None}
        if type(value) is list:
            return [canonical(member) for member in value]
        return int(value) if type(value) is float and value.is_integer() else value

    data, meta, ancestry = (canonical(record.get(block)) or None for block in REFERRING_BLOCKS)
    return _digest([entity_type(record["kind"]), data, meta, None if ancestry == {"parents": []} else ancestry]), links


def _walk(first: int, links: dict[int, list[int]]) -> dict[int, int]:
    """Number a cycle's records breadth first, which depends on their content alone."""
    order, queue = {first: 0}, [first]
    for member in queue:
        for target in links[member]:
            if target not in order:
                order[target] = len(order)
                queue.append(target)
    return order


def _digest(value: Any) -> str:
    # The standard library's spelling of numbers and escapes is the one that will not change.
    return hashlib.sha256(json.dumps(value, separators=(",", ":")).encode()).hexdigest()
