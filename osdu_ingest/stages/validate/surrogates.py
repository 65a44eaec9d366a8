"""Gives one manifest's anonymous records their ids, and replaces its surrogate keys."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

from osdu_ingest.common.graph import reverse, spread
from osdu_ingest.common.json_text import decode, excerpt, pointer
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.records.ids import (
    KIND,
    MAX_ID_BYTES,
    SURROGATE_PREFIX,
    reference_to,
)
from osdu_ingest.records.references import REFERRING_BLOCKS, Record, replace_strings, strings
from osdu_ingest.stages.validate.derived_ids import IdDeriver
from osdu_ingest.stages.validate.drafts import Draft

_PREFIX_BYTES = SURROGATE_PREFIX.encode()
# A parsed record takes about ten times the memory of its text, so past this size a waiting draft keeps only its text.
_MOST_BYTES_KEPT_PARSED = 2**20
_UNPARSED: Record = {}


def resolve_surrogates(manifest: Iterable[Draft], partition: str) -> Iterator[Draft]:
    """The same drafts in the same order. Each is passed on at once, until one names a surrogate key."""
    drafts = iter(manifest)
    for draft in drafts:
        if _PREFIX_BYTES in draft.text or draft.record.get("id") in (None, ""):
            yield from _Scope(partition).resolve(chain([draft], drafts))
            return
        yield draft


class _Scope:
    """The surrogate keys of one manifest. Records are known by their number in it."""

    def __init__(self, partition: str) -> None:
        self._deriver = IdDeriver(partition)
        self._owners: dict[str, int] = {}  # a repeated key stays with its first record, and conflicts later by id
        self._ids: dict[int, str] = {}
        self._faults: dict[int, tuple[str, str]] = {}  # the key of each owner that can have no id, and the reason
        self._roots: dict[int, int] = {}  # for each such owner and its dependants, the owner that is to blame
        self._named_keys: dict[int, tuple[str, ...]] = {}
        self._underived: list[int] = []

    def resolve(self, drafts: Iterator[Draft]) -> Iterator[Draft]:
        waiting: list[Draft] = []
        first = waiting_bytes = 0
        for number, draft in enumerate(drafts):
            self._admit(number, draft)
            if not waiting and not _mentions_keys(draft):
                first += 1
                yield self._finished(number, draft)
                continue
            waiting.append(draft)
            waiting_bytes += len(draft.text)
            if waiting_bytes > _MOST_BYTES_KEPT_PARSED and draft.text and draft.record:
                # The encoder leaves spare room behind its text, which a copy does not have.
                draft.record, draft.text = _UNPARSED, bytes(memoryview(draft.text))
        if not waiting:
            return
        needs = {number: self._targets(number) for number in self._underived}
        self._blame(needs)
        self._derive(needs, waiting, first)
        queue = deque(waiting)
        del needs, waiting
        for number in range(first, first + len(queue)):
            yield self._finished(number, queue.popleft())

    def _admit(self, number: int, draft: Draft) -> None:
        """Note the draft's key and the keys that it names. If it names none, its id is known at once."""
        key, kind = draft.record.get("id"), draft.record.get("kind")
        if key in (None, ""):
            draft.surrogate_key = ""
        elif isinstance(key, str) and key.startswith(SURROGATE_PREFIX):
            draft.surrogate_key = key
        if draft.checkable and _mentions_keys(draft) and (named := _keys_named_by(draft.record)):
            self._named_keys[number] = named
        own_key = draft.surrogate_key
        if own_key is None or (own_key and self._owners.setdefault(self._deriver.spelt(own_key), number) != number):
            return
        if not (draft.checkable and isinstance(kind, str) and KIND.fullmatch(kind)):
            if own_key:
                reason = draft.findings[0].message if not draft.checkable else "Its kind is missing or malformed."
                self._faults[number] = own_key, reason
        elif number in self._named_keys:
            self._underived.append(number)
        else:
            self._ids[number] = self._deriver.derive_alone(draft.record, draft.text)

    def _blame(self, needs: dict[int, list[int]]) -> None:
        if self._faults:
            self._roots = {number: number for number in self._faults}
            for dependant, target in spread(self._faults, reverse(needs)):
                self._roots[dependant] = self._roots[target]

    def _derive(self, needs: dict[int, list[int]], waiting: list[Draft], first: int) -> None:
        def content_of(number: int) -> tuple[Record, bytes]:
            draft = waiting[number - first]
            return _record_of(draft), draft.text

        if self._faults:
            needs = {number: [target for target in needs[number] if target not in self._faults] for number in needs}
        self._deriver.derive_linked(needs, content_of, self._sound_owner, self._ids)

    def _finished(self, number: int, draft: Draft) -> Draft:
        record = draft.record = _record_of(draft)
        if not draft.checkable:
            return draft
        named = self._named_keys.pop(number, ())
        if any((owner := self._owner(key)) is None or owner in self._roots for key in named):
            draft.findings += self._dead_ends(number, draft)
        if _mentions_keys(draft):
            blocks = (*REFERRING_BLOCKS, "tags") if named else ("tags",)
            record = record | {key: replace_strings(record[key], self._replaced) for key in blocks if key in record}
        if draft.surrogate_key:
            derived = self._ids.get(self._owners[self._deriver.spelt(draft.surrogate_key)])
        else:
            derived = self._ids.pop(number, None)  # nothing can name a record without a key
        if derived:
            record = {"id": derived} | record | {"id": derived}
        if record is not draft.record:
            draft.rewrite(record)
        return draft

    def _dead_ends(self, number: int, draft: Draft) -> Iterator[Finding]:
        for steps, key in strings(draft.record):
            if not key.startswith(SURROGATE_PREFIX):
                continue
            if (owner := self._owner(key)) is None:
                message = f"No record of this manifest has the id {excerpt(key)}."
                yield Finding(Code.UNKNOWN_SURROGATE_KEY, pointer(*steps), message)
            elif owner != number and (root := self._roots.get(owner)) is not None:
                root_key, reason = self._faults[root]
                place = "" if root == owner else f", in {root_key[:MAX_ID_BYTES]}"
                message = f"Refers to {key}, which was rejected. Root cause{place}: {reason}"
                yield Finding(Code.REJECTED_REFERENCE, pointer(*steps), message)

    def _targets(self, number: int) -> list[int]:
        return [owner for key in self._named_keys[number] if (owner := self._owner(key)) is not None]

    def _replaced(self, value: str) -> str:
        owner = self._sound_owner(value) if value.startswith(SURROGATE_PREFIX) else None
        return value if owner is None else reference_to(self._ids[owner])

    def _owner(self, key: str) -> int | None:
        key = self._deriver.spelt(key)
        # People add the colon that a reference to an id needs.
        return self._owners.get(key, self._owners.get(key.removesuffix(":")))

    def _sound_owner(self, key: str) -> int | None:
        owner = self._owner(key)
        return None if owner in self._faults else owner


def _mentions_keys(draft: Draft) -> bool:
    """Whether the text may hold a surrogate key besides the draft's own."""
    return draft.text.count(_PREFIX_BYTES) > bool(draft.surrogate_key)


def _keys_named_by(record: Record) -> tuple[str, ...]:
    # Unlike `strings`, this builds no paths, which only a finding needs.
    values = [record.get(block) for block in REFERRING_BLOCKS]
    for value in values:
        if type(value) is dict or type(value) is list:
            values += value.values() if type(value) is dict else value
    return tuple(value for value in values if type(value) is str and value.startswith(SURROGATE_PREFIX))


def _record_of(draft: Draft) -> Record:
    return decode(draft.text) if draft.record is _UNPARSED else draft.record
