"""Writes records of a load back out as manifests, with placeholders, stamps and derived ids filled in."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import msgspec

from osdu_ingest.common.json_text import decode, encode
from osdu_ingest.common.writing import write_atomically
from osdu_ingest.records.findings import Code
from osdu_ingest.records.ids import reference_to
from osdu_ingest.records.references import Record, replace_strings, with_parent_versions
from osdu_ingest.records.sections import manifest_holding, manifest_of
from osdu_ingest.report.pieces import JsonPieces
from osdu_ingest.state.load import Entry, Load, Outcome
from osdu_ingest.state.work_folder import RecordTexts, WorkFolder


def write_rejected(work: WorkFolder, load: Load, path: Path) -> None:
    """Once corrected, these load alone and link up with what was stored."""
    _write(work, load, load.having(Outcome.REJECTED), path)


def write_resolved(work: WorkFolder, load: Load, path: Path) -> None:
    """The whole load. Since each record now has its id, later edits update it."""
    _write(work, load, load.having(*set(Outcome) - {Outcome.DUPLICATE}), path)


def ids_handed_out(load: Load, only_rejected: bool) -> list[int]:
    """The records whose derived ids `write_resolved` gives out, or else `write_rejected`."""
    entries, in_doubt = load.entries, _in_doubt(load)
    indexes = load.having(Outcome.REJECTED) if only_rejected else range(len(entries))
    derived = (index for index in indexes if entries[index].surrogate_key is not None and entries[index].id)
    return [index for index in derived if entries[index].id not in in_doubt]


def _in_doubt(load: Load) -> set[str]:
    """Possible duplicates are written without their ids, or loading the file would store them unasked."""
    return {
        load.entries[index].id
        for index, findings in load.state.findings.items()
        if any(finding.code is Code.POSSIBLE_DUPLICATE for finding in findings)
    }


def _with_keys(record: Record, keys: dict[str, str]) -> Record:
    """A copy with surrogate keys back in place of these references, and of its id if that is among them."""
    own_key = keys.get(reference_to(str(record.get("id"))))
    restored: Record = replace_strings(record, lambda value: keys.get(value) or value)
    if own_key:
        restored["id"] = own_key
    elif own_key is not None:
        del restored["id"]
    return restored


def _write(work: WorkFolder, load: Load, indexes: Iterable[int], path: Path) -> None:
    # One manifest for each that came in, as that is the scope of any surrogate key that is left.
    groups: dict[str, array[int]] = defaultdict(lambda: array("q"))
    versions = {} if load.state.dry_run else dict(load.state.parent_versions)
    manifest_at, in_doubt = cache(manifest_of), _in_doubt(load)
    keyed_tables = {entry.section for entry in load.entries if entry.surrogate_key} & load.state.columns.keys()

    def scope_of(entry: Entry) -> str:
        return entry.source if entry.section in keyed_tables else manifest_at(entry.section)

    keys: dict[str, dict[str, str]] = defaultdict(dict)  # by manifest and reference
    for index in indexes:
        entry = load.entries[index]
        versions.pop(entry.id, None)  # a parent that is written too gets its version when both are loaded
        if entry.size and index not in load.replaced:  # a record past the size limit was never kept
            groups[scope_of(entry)].append(index)
        if entry.id in in_doubt and entry.surrogate_key is not None:
            keys[scope_of(entry)][reference_to(entry.id)] = entry.surrogate_key
    with RecordTexts(work, load) as texts, write_atomically(path) as file:

        def text_of(record: _Included) -> msgspec.Raw:
            text = texts.one(record.index)
            entry = load.entries[record.index]
            if (own_keys := keys.get(scope_of(entry))) and text.startswith(b"{"):
                text = encode(_with_keys(decode(text), own_keys))
            if entry.open_parents:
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
