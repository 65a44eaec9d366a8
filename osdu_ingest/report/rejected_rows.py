"""Writes rows of a table back out as CSV, each with its findings."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from osdu_ingest.common.csv_text import Echo
from osdu_ingest.common.formulas import marked_as_text
from osdu_ingest.common.writing import write_atomically
from osdu_ingest.records.findings import FINDINGS_COLUMN


def write_rows(columns: Sequence[str], rows: Iterable[tuple[str, Sequence[str]]], delimiter: str, path: Path) -> None:
    """The findings come first, where the surplus cells of a row cannot run into them."""
    writer = csv.writer(Echo(), delimiter=delimiter)
    with write_atomically(path) as file:
        file.write(writer.writerow([FINDINGS_COLUMN, *map(marked_as_text, columns)]).encode("utf-8-sig"))
        for findings, cells in rows:
            file.write(writer.writerow(map(marked_as_text, [findings, *cells])).encode())
