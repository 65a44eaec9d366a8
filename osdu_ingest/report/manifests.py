"""Writes records of a load back out as manifests, with placeholders, stamps and derived ids filled in."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import msgspec

from osdu_ingest.common.json_text import decode, encode
from osdu_ingest.common.locations import write_atomically
from osdu_ingest.records.references import with_parent_versions
from osdu_ingest.records.sections import manifest_holding, manifest_of
from osdu_ingest.report.pieces import JsonPieces
from osdu_ingest.state.load import Load, Outcome
from osdu_ingest.state.work_folder import RecordTexts, WorkFolder


def write_rejected(work: WorkFolder, load: Load, path: Path) -> None:
    """Once corrected, these load alone and link up with what was stored."""
    _write(work, load, load.having(Outcome.REJECTED), path)


def write_resolved(work: WorkFolder, load: Load, path: Path) -> None:
    """The whole load. Since each record now has its id, later edits update it."""
    _write(work, load, load.having(*set(Outcome) - {Outcome.DUPLICATE}), path)


def _write(work: WorkFolder, load: Load, indexes: Iterable[int], path: Path) -> None:
    # One manifest for each that came in, as that is the scope of any surrogate key that is left.
    groups: dict[str, array[int]] = defaultdict(lambda: array("q"))
    versions = {} if load.state.dry_run else dict(load.state.parent_versions)
    manifest_at = cache(manifest_of)
    for index in indexes:
        entry = load.entries[index]
        versions.pop(entry.id, None)  # a parent that is written too gets its version when both are loaded
        if entry.size:  # a record past the size limit was never kept
            groups[manifest_at(entry.section)].append(index)
    with RecordTexts(work, load) as texts, write_atomically(path) as file:

        def text_of(record: _Included) -> msgspec.Raw:
            text = texts.one(record.index)
            if load.entries[record.index].open_parents:
                text = encode(with_parent_versions(decode(text), versions.get))
            return msgspec.Raw(text)

        encoder = msgspec.json.Encoder(enc_hook=text_of)
        pieces = JsonPieces(lambda value: msgspec.json.format(encoder.encode(value)), indent=2, items_per_piece=1)
        file.write(b"[\n" * (len(groups) > 1))
        for number, group in enumerate(groups.values() or [()]):
            file.write(b",\n" * bool(number))
            file.writelines(
                pieces.of(manifest_holding((load.entries[index].kind, _Included(index)) for index in group))
            )
        file.write(b"\n]\n" if len(groups) > 1 else b"\n")


class _Included:
    """Stands for a record in a manifest until its text is written."""

    __slots__ = ("index",)

    def __init__(self, index: int) -> None:
        self.index = index
