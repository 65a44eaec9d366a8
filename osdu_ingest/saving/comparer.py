"""Compares records with what Storage holds, so that only what differs is written."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice

import msgspec

from osdu_ingest.content import differences
from osdu_ingest.ids import split_reference
from osdu_ingest.jsontext import decode, encode
from osdu_ingest.load import Load
from osdu_ingest.platform.storage import Holdings, Storage, StoredRecord
from osdu_ingest.references import Record, parent_references, with_parent_versions
from osdu_ingest.work import RecordTexts, Sharer

_MOST_PATHS = 20
_STRING_OR_LONG_INTEGER = re.compile(rb'"(?:[^"\\]++|\\.)*+"|[:,\[](-?\d{19,}+)(?![.eE])')
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_NOT_YET_STORED = 0  # a version that Storage never gives


@dataclass
class Comparison:
    """Records in neither collection are not on the platform."""

    changes: dict[int, list[str]] = field(default_factory=dict)  # empty for a record that is the same
    hidden: list[int] = field(default_factory=list)


class Comparer:
    """Shared by all threads, each working on records of its own."""

    def __init__(self, load: Load, texts: RecordTexts, storage: Storage) -> None:
        self._entries, self._texts, self._storage = load.entries, texts, storage
        self._versions = load.state.parent_versions
        self._parent_ids = {parent for entry in load.entries for parent in entry.open_parents}
        self._most_paths = _MOST_PATHS if load.state.dry_run else 1
        self._share = Sharer()
        self.stored_owners: dict[int, tuple[str, ...]] = {}  # of each record that was stored before this run

    def compare_first(self, indexes: list[int]) -> Comparison:
        holdings = self._read(indexes)
        for index in indexes:
            if stored := holdings.records.get(self._entries[index].id):
                self.stored_owners[index] = self._share[tuple(sorted((stored.acl or {}).get("owners") or ()))]
        # A child's text is not final until its parents are written.
        held = [index for index in indexes if index in self.stored_owners]
        comparison = self._compare(holdings, self._texts.many([i for i in held if not self._entries[i].open_parents]))
        comparison.changes |= {index: ["/ancestry/parents"] for index in held if self._entries[index].open_parents}
        comparison.hidden = [index for index in indexes if self._entries[index].id in holdings.hidden]
        return comparison

    def compare(self, texts: Mapping[int, bytes]) -> dict[int, list[str]]:
        """The changes that writing each text would make, for those records that are stored."""
        return self._compare(self._read(list(texts)), texts).changes

    def final_texts(self, indexes: list[int]) -> dict[int, bytes]:
        """The records as they are to be stored. Their parents must have been written."""
        texts = self._texts.many(indexes)
        children = [index for index in indexes if self._entries[index].open_parents]
        parent_ids = {parent for child in children for parent in self._entries[child].open_parents}
        if unknown := [parent for parent in parent_ids if parent not in self._versions]:
            self._note_stored(self._storage.read(unknown, with_data=False))
        for child in children:
            record = with_parent_versions(decode(texts[child]), lambda i: self._versions.get(i, _NOT_YET_STORED))
            texts[child] = encode(record)
        return texts

    def note_versions(self, versions: Mapping[str, int]) -> None:
        if self._parent_ids:
            self._versions.update({parent: versions[parent] for parent in versions if parent in self._parent_ids})

    def _read(self, indexes: list[int]) -> Holdings:
        holdings = self._storage.read([self._entries[index].id for index in indexes])
        self._note_stored(holdings)
        return holdings

    def _note_stored(self, holdings: Holdings) -> None:
        self.note_versions({record.id: record.version for record in holdings.records.values()})

    def _compare(self, holdings: Holdings, texts: Mapping[int, bytes]) -> Comparison:
        comparison = Comparison()
        heirs = {}
        for index, text in texts.items():
            record_id = self._entries[index].id
            if record_id not in holdings.records:
                continue
            if _has_integer_beyond_64_bits(text):
                self._storage.fetch_into(holdings, record_id)  # a batch read rounds it
            record = decode(text)
            changes = comparison.changes[index] = self._changes(record, holdings.records[record_id])
            if changes and "ancestry" in record:
                heirs[index] = record
        if heirs:
            parent_ids = {index: [split_reference(p)[0] for p in parent_references(heirs[index])] for index in heirs}
            parents = self._storage.read(sorted(set().union(*parent_ids.values())), with_data=False).records
            for index, record in heirs.items():
                heir = _inheriting(record, [parents[parent] for parent in parent_ids[index] if parent in parents])
                comparison.changes[index] = self._changes(heir, holdings.records[self._entries[index].id])
        return comparison

    def _changes(self, record: Record, stored: StoredRecord) -> list[str]:
        return list(islice(differences(record, msgspec.structs.asdict(stored)), self._most_paths))


def _has_integer_beyond_64_bits(text: bytes) -> bool:
    """The text must be compact. Nearly all records lack 19 digits in a row, which is quick to see."""
    return b"0" * 19 in text.translate(_DIGITS_TO_ZERO) and any(
        match[1] and not -(2**63) <= int(match[1]) < 2**63 for match in _STRING_OR_LONG_INTEGER.finditer(text)
    )


def _inheriting(record: Record, parents: list[StoredRecord]) -> Record:
    """The record as Storage keeps it: with its parents' legal tags and countries added to its own."""
    blocks = [record.get("legal") or {}, *(parent.legal or {} for parent in parents)]
    keys = ("legaltags", "otherRelevantDataCountries")
    return record | {"legal": {key: [item for block in blocks for item in block.get(key) or ()] for key in keys}}
