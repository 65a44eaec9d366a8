"""The two forms in which a reader hands over a record."""

from typing import Any, NamedTuple

from msgspec import Raw

from osdu_ingest.records.findings import Finding


class RecordText(NamedTuple):
    """One record's text and its place."""

    section: str
    position: int
    text: Raw
    stray: bool = False  # found outside any section that we know


class RowRecord(NamedTuple):
    """A record that is made of cells, and its place. Anything in it that still looks like a placeholder is text."""

    section: str
    position: int
    record: dict[str, Any]
    text: bytes
    findings: list[Finding]
    checkable: bool = True
