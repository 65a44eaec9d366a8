"""Finds a table's header: its sheet or delimiter, and its row below any title."""

from collections.abc import Collection
from statistics import multimode
from typing import NamedTuple
from unicodedata import normalize

from osdu_ingest.common.json_text import excerpt
from osdu_ingest.inputs.tables.cells import Cell, Grid, Row, TableFault

_ROWS_SEARCHED = 50


class Header(NamedTuple):
    """The row of a grid that is most like a header."""

    grid: Grid
    row: Row
    matches: int  # how many of the wanted columns it has
    below: list[Row]  # the first few rows under it


def column_key(name: Cell) -> str:
    return "".join(normalize("NFC", str(name)).split()).casefold()


def extent(cells: list[Cell]) -> int:
    """How many cells there are up to the last that is filled."""
    return next((index for index in range(len(cells), 0, -1) if cells[index - 1] != ""), 0)


def find_header(grids: list[Grid], wanted: Collection[str]) -> Header:
    keys = set(map(column_key, wanted))
    headers, faults = [], []
    for grid in grids:
        rows: list[Row] = []
        try:
            for row in grid.rows():
                rows.append(row)
                if len(rows) == _ROWS_SEARCHED:
                    break
        except TableFault as fault:
            if grid.sheet is not None:
                raise
            faults.append(fault)  # it may only be the wrong delimiter; if not, reading the rows meets it again
        if rows:
            headers.append(_header_among(grid, rows, keys))
    if not headers:
        raise faults[0] if faults else TableFault("The table is empty. It needs a header row that names its columns.")
    if headers[0].grid.sheet is None:
        return max(headers, key=lambda header: (header.matches, _names_in(header.row)))
    return _only_sheet(headers, len(keys))


def _header_among(grid: Grid, rows: list[Row], keys: set[str]) -> Header:
    matches = [len(keys.intersection(map(column_key, row.cells))) for row in rows]
    # A title is narrower than the rows below it, and has few cells filled.
    usual = max(multimode(extent(row.cells) for row in rows))
    filled = [len(row.cells) - row.cells.count("") for row in rows]
    is_wide = [extent(row.cells) >= usual and 2 * count > max(filled) for row, count in zip(rows, filled, strict=True)]
    most = max(matches)
    fitting = [index for index, count in enumerate(matches) if count == most]
    index = fitting[0] if most > 1 else next((each for each in fitting if is_wide[each]), fitting[0])
    return Header(grid, rows[index], most, rows[index + 1 :])


def _names_in(row: Row) -> int:
    """Split at the wrong delimiter, a row has few cells, or pieces of numbers that hold the right one."""
    return sum(any(map(str.isalpha, text)) and ";" not in text and "\t" not in text for text in map(str, row.cells))


def _only_sheet(headers: list[Header], wanted: int) -> Header:
    most = max(header.matches for header in headers)
    fitting = [header for header in headers if header.matches == wanted]
    fitting = fitting or [header for header in headers if 2 * header.matches > most] or headers
    if len(fitting) > 1:
        names = ", ".join(excerpt(header.grid.sheet) for header in fitting)
        raise TableFault(f"Several sheets may hold the table: {names}. Choose one with --sheet.")
    return fitting[0]
