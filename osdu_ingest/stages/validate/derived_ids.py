"""Ids for records that come without one, derived from their content so that every run gives the same.

This is a stored format: a change here would duplicate records on users' platforms. Test vectors fix it.
"""

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any

from osdu_ingest.common.graph import components
from osdu_ingest.common.json_text import decode
from osdu_ingest.records.ids import SURROGATE_PREFIX, entity_type
from osdu_ingest.records.references import REFERRING_BLOCKS, Record

_IN_CYCLE = "\0cycle"
_NAMESPACE = "<namespace>"
_NAMESPACE_BYTES = _NAMESPACE.encode()
# The standard library's spelling of numbers and escapes is the one that will not change.
_spell = json.JSONEncoder(separators=(",", ":")).encode


class IdDeriver:
    """Derives the ids of one manifest's anonymous records. Equal records get different ids, by their order."""

    def __init__(self, partition: str) -> None:
        self._partition = partition
        self._occurrences: dict[bytes, int] = {}

    def spelt(self, text: str) -> str:
        """The text as derivation reads it: `<namespace>` is the partition, even where the stored record keeps it."""
        return text.replace(_NAMESPACE, self._partition)

    def derive_alone(self, record: Record, text: bytes) -> str:
        """The id of a record that names no surrogate key. Call it in the manifest's order, before `derive_linked`."""
        record = self._as_read(record, text)
        digest, _ = _describe(record, lambda _: None, {})
        return self._next_ids([[digest, []]], [record["kind"]])[0]

    def derive_linked(
        self,
        needs: Mapping[int, list[int]],
        content_of: Callable[[int], tuple[Record, bytes]],
        owner_of: Callable[[str], int | None],
        ids: dict[int, str],
    ) -> None:
        """Add the id of each record in `needs` to `ids`, which has those of all others that they name.

        Records are known by their order in the manifest. `needs` tells which records each one names by surrogate
        key, `content_of` gives a record with its text, and `owner_of` tells which record a key names.
        """
        for members in _in_stable_order(needs):
            digests, links, kinds = {}, {}, {}
            for member in members:
                record = self._as_read(*content_of(member))
                digests[member], links[member] = _describe(record, owner_of, ids)
                kinds[member] = record["kind"]
            order = _walk(min(members, key=lambda member: (digests[member], member)), links)
            shape = [[digests[member], [order[target] for target in links[member]]] for member in order]
            ids.update(zip(order, self._next_ids(shape, [kinds[member] for member in order]), strict=True))

    def _as_read(self, record: Record, text: bytes) -> Record:
        return decode(self.spelt(text.decode())) if _NAMESPACE_BYTES in text else record

    def _next_ids(self, shape: list[Any], kinds: list[str]) -> list[str]:
        whole = _digest(shape)
        compact = bytes.fromhex(whole)
        seen = self._occurrences.get(compact, 0)
        self._occurrences[compact] = seen + 1
        return [
            f"{self._partition}:{entity_type(kind)}:{_digest([whole, number, seen])[:32]}"
            for number, kind in enumerate(kinds)
        ]


def _in_stable_order(needs: Mapping[int, list[int]]) -> list[list[int]]:
    """Cycles and lone records, each after all that it needs, and equal records in the manifest's order.

    Equal records need the same records and so share a level. The order of the walk itself will not do:
    it follows key order, which must play no part. Records that are only needed count for the level and are left out.
    """
    level: dict[int, int] = {}
    groups = []
    for members in components(needs):
        deepest = max((level.get(target, 0) for member in members for target in needs.get(member, ())), default=0)
        level.update(dict.fromkeys(members, deepest + 1))
        if members[0] in needs:
            groups.append(members)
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
    return hashlib.sha256(_spell(value).encode()).hexdigest()
