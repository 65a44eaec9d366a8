"""Writes records of a load back out as manifests, with placeholders, stamps and derived ids filled in."""

from pathlib import Path

import msgspec

from osdu_ingest.jsontext import decode, encode
from osdu_ingest.load import Load, Outcome
from osdu_ingest.locations import write_atomically
from osdu_ingest.references import with_parent_versions
from osdu_ingest.sections import manifest_holding, manifest_of
from osdu_ingest.work import RecordTexts, WorkFolder


def write_rejected(work: WorkFolder, load: Load, path: Path) -> None:
    """Once corrected, these load alone and link up with what was stored."""
    _write(work, load, list(load.having(Outcome.REJECTED)), path)


def write_resolved(work: WorkFolder, load: Load, path: Path) -> None:
    """The whole load. Since each record now has its id, later edits update it."""
    _write(work, load, list(load.having(*set(Outcome) - {Outcome.DUPLICATE})), path)


def _write(work: WorkFolder, load: Load, indexes: list[int], path: Path) -> None:
    # One manifest for each that came in, as that is the scope of any surrogate key that is left.
    groups: dict[str, list[int]] = {}
    for index in indexes:
        if load.entries[index].size:  # a record past the size limit was never kept
            groups.setdefault(manifest_of(load.entries[index].section), []).append(index)
    included = {load.entries[index].id for index in indexes}
    versions = {} if load.state.dry_run else {i: v for i, v in load.state.parent_versions.items() if i not in included}
    with RecordTexts(work, load) as texts, write_atomically(path) as file:

        def text_of(index: int) -> bytes:
            text = texts.one(index)
            return (
                encode(with_parent_versions(decode(text), versions.get)) if load.entries[index].open_parents else text
            )

        file.write(b"[\n" * (len(groups) > 1))
        for number, group in enumerate(groups.values() or [[]]):
            manifest = manifest_holding((load.entries[index].kind, msgspec.Raw(text_of(index))) for index in group)
            file.writelines([b",\n" * bool(number), msgspec.json.format(encode(manifest))])
        file.write(b"\n]\n" if len(groups) > 1 else b"\n")
