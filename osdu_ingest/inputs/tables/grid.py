"""Opens a CSV, TSV or .xlsx file as named columns and a stream of rows."""

from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from osdu_ingest.common.formulas import unmarked
from osdu_ingest.common.json_text import excerpt
from osdu_ingest.common.phrases import counted
from osdu_ingest.inputs.tables.cells import TABLE_SUFFIXES, Cell, Row, TableFault
from osdu_ingest.inputs.tables.delimited import delimited_grids
from osdu_ingest.inputs.tables.headers import Header, column_key, extent, find_header
from osdu_ingest.inputs.tables.totals import TOTAL_LABELS, number_of_total
from osdu_ingest.inputs.tables.units import HOLDS_UNITS, UNITS_FAULT, holds_units, may_hold_units
from osdu_ingest.records.findings import FINDINGS_COLUMN, Code
from osdu_ingest.records.limits import MAX_TABLE_COLUMNS, MAX_TABLE_ROWS

__all__ = ["TABLE_SUFFIXES", "Cell", "Row", "Table", "TableFault", "open_table"]


_SPREADSHEET_ERRORS = frozenset({"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"})


class Table:
    """The columns of a table, and its rows below the header. A column may have the empty name."""

    def __init__(self, header: Header, used: Collection[str] | None, units_row: bool | None) -> None:
        self._grid, self._header_number = header.grid, header.row.number
        self.sheet, self.delimiter = header.grid.sheet, header.grid.delimiter
        self._header = header.row.cells[: extent(header.row.cells)]
        if len(self._header) > MAX_TABLE_COLUMNS:
            raise TableFault(f"The table has more than {MAX_TABLE_COLUMNS:,} columns.", Code.LIMIT_EXCEEDED)
        # Some programs end each row, but not the header, with a delimiter. In a single row, that shows a shifted cell.
        shortest = min(len(row.cells) for row in header.below) if len(header.below) > 1 else 0
        self._most_cells = max(len(header.row.cells), shortest)
        self.columns = list(map(str, self._header))
        keys = list(map(column_key, self.columns))
        self._findings = keys.index(column_key(FINDINGS_COLUMN)) if column_key(FINDINGS_COLUMN) in keys else None
        self.is_returned = self._findings is not None  # `--rejected` wrote it
        if self._findings is not None:
            self._most_cells = len(header.row.cells)  # its rows may all have been rejected for a shifted cell
            del self.columns[self._findings]
            self.columns = list(map(unmarked, self.columns))
        self._indexes: dict[str, int] = {}
        for index, name in enumerate(self.columns):
            if name and self._indexes.setdefault(column_key(name), index) != index:
                raise TableFault(
                    f"The header in row {self._header_number} has the column {excerpt(name)} twice. Rename one."
                )
        found = self._indexes.values() if used is None else map(self.column, used)
        self.used_columns = {index for index in found if index is not None}
        self._skips_units = bool(units_row)
        self.units_row = None if units_row is False else self._find_units(header.below)  # the row's number

    def column(self, name: str) -> int | None:
        """The column's index. Case and spaces in the name do not matter."""
        return self._indexes.get(column_key(name))

    def index_of(self, name: str) -> int:
        """The index of a column that the table is known to have."""
        return self._indexes[column_key(name)]

    def rows(self) -> Iterator[Row]:
        """The rows that are not empty, each with a cell for every column. May raise TableFault while it runs."""
        for row in self._rows():
            if row.cells[0] in TOTAL_LABELS and row.number == self._number_of_total:
                row.fault = "The row holds the totals of the rows above it. Remove it."
            yield row

    def _find_units(self, rows: list[Row]) -> int | None:
        if self._findings is not None:
            # A file of rejected rows may start with any row of its table, so only the row's finding can tell.
            return next((row.number for row in rows if any(HOLDS_UNITS in str(cell) for cell in row.cells)), None)
        if not rows:
            return None
        is_declared = self._skips_units and rows[0].number == self._header_number + 1 and may_hold_units(rows[0])
        return rows[0].number if is_declared or holds_units(rows[0], rows[1:]) else None

    @cached_property
    def _number_of_total(self) -> int | None:
        return number_of_total(self._rows())

    def _rows(self) -> Iterator[Row]:
        header, width = self._header, len(self._header)
        for row in self._grid.rows():
            if row.number <= self._header_number:
                continue
            if row.number > MAX_TABLE_ROWS:
                raise TableFault(f"The table has more than {MAX_TABLE_ROWS:,} rows.", Code.LIMIT_EXCEEDED)
            if len(row.cells) != width:
                self._fit(row)
            if row.cells == header:
                row.fault = "The row repeats the header. Remove it."
            if row.errors:
                self._note_errors(row, row.errors)
            if row.number == self.units_row:
                if self._skips_units:
                    continue
                row.fault = UNITS_FAULT
            if self._findings is None or self._restore(row, self._findings):
                yield row

    def _note_errors(self, row: Row, errors: dict[int, str]) -> None:
        """An error such as #N/A rejects its row only if it stands in a column that is used."""
        for position, fault in errors.items():
            is_behind_findings = self._findings is not None and position > self._findings
            if position != self._findings and position - is_behind_findings in self.used_columns:
                row.fault = row.fault or fault

    def _restore(self, row: Row, findings: int) -> bool:
        """Turns a row of a file of rejected rows back into the table's row. False if its own cells are all empty."""
        row.remark = str(row.cells.pop(findings))
        row.cells = [unmarked(cell) if isinstance(cell, str) else cell for cell in row.cells]
        # A workbook's error became text in the returned file, and must not load as text.
        if errors := _SPREADSHEET_ERRORS.intersection(row.cells[column] for column in self.used_columns):
            row.fault = row.fault or f"A cell still holds the error {min(errors)}."
        return extent(row.cells) > 0

    def _fit(self, row: Row) -> None:
        cells, width = row.cells, len(self._header)
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        elif len(cells) <= self._most_cells and extent(cells) <= width:
            del cells[width:]
        else:
            remedy = f"Put quotes around a cell that holds {excerpt(self.delimiter)}." if self.delimiter else ""
            row.fault = (
                f"The row has {len(cells):,} cells, but the header names {counted(width, 'column')}. "
                f"{remedy or 'Name the other columns, or empty them.'}"
            )


def open_table(
    name: str,
    content: bytes,
    wanted: Collection[str],
    encoding: str | None = None,
    sheet: str | None = None,
    used: Collection[str] | None = None,
    units_row: bool | None = None,
) -> Table:
    """`wanted` are columns that the caller expects. They help to find the sheet, the delimiter and the header.

    `used` are the columns that will be read, by default all that have a name. `units_row` is the map's setting.
    """
    if PurePosixPath(name).suffix.lower() != ".xlsx":
        return Table(find_header(delimited_grids(content, encoding), wanted), used, units_row)
    from osdu_ingest.inputs.tables.workbook import workbook_grids  # openpyxl is slow to import

    return Table(find_header(workbook_grids(content, sheet), wanted), used, units_row)
