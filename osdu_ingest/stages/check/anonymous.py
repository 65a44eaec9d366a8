"""Finds each manifest's records that came without an id, and describes them as the history does."""

import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache

from osdu_ingest.common.json_text import decode, encode_sorted
from osdu_ingest.history.tables import digest
from osdu_ingest.records.references import REFERRING_BLOCKS, find_references
from osdu_ingest.records.sections import manifest_of
from osdu_ingest.state.load import Load
from osdu_ingest.state.work_folder import RecordTexts

_DATASET = ":dataset--"
_DATASET_LINK = re.compile(rb':dataset--[\w.:%-]++"')
_DERIVED_LINK = re.compile(rb':([0-9a-f]{32}):"')
_FILLED_FROM_FILE = re.compile(rb'"(?:Checksum|FileSize)":"\w*+"')


@dataclass(slots=True)
class Manifest:
    """One manifest of the load that has records without an id."""

    source: str | None
    anonymous: list[int] = field(default_factory=list)
    datasets: set[str] = field(default_factory=set)  # those that it holds or refers to

    def kept_datasets(self, renames: Mapping[str, str]) -> list[str]:
        return sorted({renames.get(each, each) for each in self.datasets})


def anonymous_manifests(load: Load, texts: RecordTexts) -> list[Manifest]:
    # The entry of a rejected record lists no references, and a whitelist takes some out.
    entries, rejected, is_filtered = load.entries, load.state.findings, bool(load.options.reference_whitelist)
    manifests = []
    for source, indexes in _manifests_in(load):
        if anonymous := [index for index in indexes if entries[index].surrogate_key is not None and entries[index].id]:
            manifests.append(manifest := Manifest(source, anonymous))
            for index in indexes:
                entry = entries[index]
                references = entry.references
                if (is_filtered or index in rejected) and _DATASET.encode() in (text := texts.one(index)):
                    references = tuple(find_references(record)) if type(record := decode(text)) is dict else ()
                manifest.datasets.update([each.rpartition(":")[0] for each in references if _DATASET in each])
                if _DATASET in entry.id:
                    manifest.datasets.add(entry.id)
    return manifests


def _manifests_in(load: Load) -> Iterator[tuple[str | None, list[int]]]:
    inputs, manifest_at = load.state.inputs, cache(manifest_of)
    ends = [*(each.first_record for each in inputs[1:]), len(load.entries)]
    for source, end in zip(inputs, ends, strict=True):
        by_place: dict[str, list[int]] = {}
        for index in range(source.first_record, end):
            entry = load.entries[index]
            is_row = entry.section in load.state.columns  # a table's row stands for a manifest
            by_place.setdefault(entry.source if is_row else manifest_at(entry.section), []).append(index)
        yield from ((source.location, indexes) for indexes in by_place.values())


class Digests(dict[int, str]):
    """By index, a digest of what a record itself says, which stays the same when a linked record or its file is edited.

    The history keeps these, so the way to make them is part of its stored format.
    """

    def __init__(self, texts: RecordTexts, derived: Mapping[int, str], uploads: Container[int]) -> None:
        self._texts, self._uploads = texts, uploads
        self._derived_keys = {each.rpartition(":")[2].encode() for each in derived.values()}

    def __missing__(self, index: int) -> str:
        record = decode(self._texts.one(index))
        content = encode_sorted([record.get(block) or None for block in REFERRING_BLOCKS])
        if index in self._uploads:
            content = _FILLED_FROM_FILE.sub(b"", content)
        content = _DERIVED_LINK.sub(self._blanked, _DATASET_LINK.sub(b':"', content))
        self[index] = found = digest(content).hex()
        return found

    def _blanked(self, link: re.Match[bytes]) -> bytes:
        return b':"' if link[1] in self._derived_keys else link[0]
