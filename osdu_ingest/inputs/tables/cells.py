"""What the parsers of all table formats hand over: rows of cells, or a fault."""

from collections.abc import Callable, Iterator
from datetime import date, datetime, time
from typing import NamedTuple

import msgspec

from osdu_ingest.records.findings import Code
from osdu_ingest.records.limits import MAX_CELL_CHARACTERS

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")

Cell = str | int | float | bool | date | datetime | time
"""Text is trimmed, and an empty cell is "". Only workbooks have the other types."""


class TableFault(ValueError):
    """The table as a whole cannot be read."""

    def __init__(self, message: str, code: Code = Code.INVALID_TABLE) -> None:
        super().__init__(message)
        self.code = code


class Row(msgspec.Struct, gc=False):
    """One row that is not empty."""

    number: int  # as a spreadsheet shows it
    cells: list[Cell]
    fault: str | None = None
    errors: dict[int, str] | None = None  # by position, what is wrong with each cell of a workbook that has no value
    remark: str = ""  # its cell in the column of findings, in a file of rejected rows


class Grid(NamedTuple):
    """One way to see a file as rows: a sheet of a workbook, or a text split at one delimiter."""

    rows: Callable[[], Iterator[Row]]
    sheet: str | None = None
    delimiter: str | None = None


def oversized_cell(row: int) -> TableFault:
    return TableFault(f"A cell in row {row} has more than {MAX_CELL_CHARACTERS:,} characters.", Code.LIMIT_EXCEEDED)
