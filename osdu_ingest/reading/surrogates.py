"""Gives one manifest's anonymous records their ids, and replaces its surrogate keys."""

from collections.abc import Iterable, Iterator

from osdu_ingest.findings import Code, Finding
from osdu_ingest.ids import KIND, SURROGATE_PREFIX
from osdu_ingest.jsontext import excerpt, pointer
from osdu_ingest.reading.derived_ids import derive_ids
from osdu_ingest.reading.drafts import Draft
from osdu_ingest.references import REFERRING_BLOCKS, replace_strings, strings

_PREFIX_BYTES = SURROGATE_PREFIX.encode()


def resolve_surrogates(manifest: Iterable[Draft], partition: str) -> Iterator[Draft]:
    """The same drafts in the same order. They pass straight through until one needs the rest of the manifest."""
    drafts = iter(manifest)
    for draft in drafts:
        if _PREFIX_BYTES in draft.text or draft.record.get("id") in (None, ""):
            held = [draft, *drafts]
            _Scope(held).resolve(partition)
            held.reverse()
            while held:
                yield held.pop()
            return
        yield draft


class _Scope:
    def __init__(self, drafts: list[Draft]) -> None:
        self._drafts = drafts
        self._owners: dict[str, int] = {}  # a repeated key stays with its first record, and conflicts later by id
        self._anonymous: dict[int, Draft] = {}
        for number, draft in enumerate(drafts):
            key, kind = draft.record.get("id"), draft.record.get("kind")
            if key in (None, ""):
                draft.surrogate_key = ""
            elif isinstance(key, str) and key.startswith(SURROGATE_PREFIX):
                draft.surrogate_key = key
                if self._owners.setdefault(key, number) != number:
                    continue
            else:
                continue
            if draft.examinable and isinstance(kind, str) and KIND.fullmatch(kind):
                self._anonymous[number] = draft

    def resolve(self, partition: str) -> None:
        links = {number: self._links(draft) for number, draft in enumerate(self._drafts) if draft.examinable}
        records = {number: draft.record for number, draft in self._anonymous.items()}
        ids = derive_ids(records, self._anonymous_owner, {number: links[number] for number in records}, partition)

        def replacement(value: str) -> str:
            owner = self._anonymous_owner(value) if value.startswith(SURROGATE_PREFIX) else None
            return value if owner is None else f"{ids[owner]}:"

        for number, targets in links.items():
            draft = self._drafts[number]
            record = draft.record
            blocks = (*REFERRING_BLOCKS, "tags") if targets else ("tags",)
            replaced = {block: replace_strings(record[block], replacement) for block in blocks if block in record}
            if derived := ids.get(self._owners.get(draft.surrogate_key or "", number)):
                draft.rewrite({"id": derived} | record | replaced | {"id": derived})
            elif _PREFIX_BYTES in draft.text:
                draft.rewrite(record | replaced)

    def _owner(self, value: str) -> int | None:
        # People add the colon that a reference to an id needs.
        return self._owners.get(value, self._owners.get(value.removesuffix(":")))

    def _anonymous_owner(self, value: str) -> int | None:
        owner = self._owner(value)
        return owner if owner in self._anonymous else None

    def _links(self, draft: Draft) -> list[int]:
        """The records that the draft names by surrogate key. A key that leads nowhere becomes a finding."""
        links: list[int] = []
        if draft.text.count(_PREFIX_BYTES) <= bool(draft.surrogate_key):
            return links
        for steps, value in strings(draft.record):
            if not value.startswith(SURROGATE_PREFIX):
                continue
            if (owner := self._owner(value)) is None:
                message = f"No record of this manifest has the id {excerpt(value)}."
                draft.findings.append(Finding(Code.UNKNOWN_SURROGATE_KEY, pointer(*steps), message))
            elif owner in self._anonymous:
                links.append(owner)
            else:
                findings = self._drafts[owner].findings
                cause = findings[0].message if findings else "Its kind is missing or malformed."
                message = f"Refers to {value}, which was rejected. Root cause: {cause}"
                draft.findings.append(Finding(Code.REJECTED_REFERENCE, pointer(*steps), message))
        return links
