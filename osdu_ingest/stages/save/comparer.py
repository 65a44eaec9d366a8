"""Compares records with what Storage holds, so that only what differs is written."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import msgspec

from osdu_ingest.common.json_text import decode
from osdu_ingest.platform.storage import Holdings, Storage, StoredRecord
from osdu_ingest.records.equality import differences
from osdu_ingest.records.ids import split_reference
from osdu_ingest.records.references import Record, parent_references
from osdu_ingest.state.load import Load
from osdu_ingest.state.work_folder import RecordTexts

_MOST_PATHS = 20
_STRING_OR_LONG_INTEGER = re.compile(rb'"(?:[^"\\]++|\\.)*+"|[:,\[](-?\d{19,}+)(?![.eE])')
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)


class StoredCopy(NamedTuple):
    """What Storage holds of a record, and the paths at which writing ours would change it."""

    version: int
    owners: tuple[str, ...]
    changes: list[str]


@dataclass
class Comparison:
    """Records in neither collection are not on the platform."""

    stored: dict[int, StoredCopy] = field(default_factory=dict)
    hidden: list[int] = field(default_factory=list)


class Comparer:
    """Reads and compares on worker threads. It keeps no state, and hands back what it finds."""

    def __init__(self, load: Load, texts: RecordTexts, storage: Storage) -> None:
        self._entries, self._texts, self._storage = load.entries, texts, storage
        self._most_paths = _MOST_PATHS if load.state.dry_run else 1

    def compare_as_read(self, indexes: list[int]) -> Comparison:
        """A child counts as changed, because its text is not final until its parents are written."""
        entries = self._entries
        holdings = self._storage.read([entries[index].id for index in indexes])
        final = [i for i in indexes if entries[i].id in holdings.records and not entries[i].open_parents]
        return self._comparison(indexes, holdings, self._texts.many(final))

    def compare(self, texts: Mapping[int, bytes]) -> Comparison:
        return self._comparison(list(texts), self._storage.read([self._entries[index].id for index in texts]), texts)

    def _comparison(self, indexes: list[int], holdings: Holdings, texts: Mapping[int, bytes]) -> Comparison:
        changes, comparison = self._changes_by_record(holdings, texts), Comparison()
        for index in indexes:
            if stored := holdings.records.get(self._entries[index].id):
                owners = tuple(sorted((stored.acl or {}).get("owners") or ()))
                comparison.stored[index] = StoredCopy(stored.version, owners, changes.get(index, ["/ancestry/parents"]))
            elif self._entries[index].id in holdings.hidden:
                comparison.hidden.append(index)
        return comparison

    def _changes_by_record(self, holdings: Holdings, texts: Mapping[int, bytes]) -> dict[int, list[str]]:
        changes, heirs = {}, {}
        for index, text in texts.items():
            record_id = self._entries[index].id
            if record_id not in holdings.records:
                continue
            if _has_integer_beyond_64_bits(text):
                self._storage.fetch_into(holdings, record_id)  # a batch read rounds it
            record = decode(text)
            changes[index] = self._changes(record, holdings.records[record_id])
            if changes[index] and "ancestry" in record:
                heirs[index] = record
        if heirs:
            parent_ids = {index: [split_reference(p)[0] for p in parent_references(heirs[index])] for index in heirs}
            parents = self._storage.read(sorted(set().union(*parent_ids.values())), with_data=False).records
            for index, record in heirs.items():
                heir = _inheriting(record, [parents[parent] for parent in parent_ids[index] if parent in parents])
                changes[index] = self._changes(heir, holdings.records[self._entries[index].id])
        return changes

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
