"""Puts the id that a corrected record keeps in place of the one derived from its new text."""

import re
from collections.abc import Iterable, Mapping

from osdu_ingest.state.load import Entry

_DERIVED_ID = re.compile(rb'"([\w.-]++:[\w.-]++:[0-9a-f]{32})(?=:?"|:\d++")')


def rename_entries(entries: Iterable[Entry], renames: Mapping[str, str]) -> None:
    if not renames:
        return

    def renamed(reference: str) -> str:
        record_id, _, version = reference.rpartition(":")
        return f"{renames[record_id]}:{version}" if record_id in renames else reference

    for entry in entries:
        entry.id = renames.get(entry.id, entry.id)
        entry.references = tuple(map(renamed, entry.references))
        if entry.open_parents:
            entry.open_parents = tuple(renames.get(parent, parent) for parent in entry.open_parents)


def renamed_text(text: bytes, renames: Mapping[str, str]) -> bytes:
    """Both ids have the same length, so the entry's size stays true."""

    def renamed(match: re.Match[bytes]) -> bytes:
        kept = renames.get(match[1].decode())
        return b'"' + kept.encode() if kept else match[0]

    return _DERIVED_ID.sub(renamed, text) if renames else text
