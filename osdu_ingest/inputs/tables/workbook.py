"""Reads the sheets of an .xlsx workbook as rows. Formulas are never run: a cell is the value that was saved."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from functools import cache, cached_property, partial
from itertools import count, islice, repeat
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.styles.numbers import is_datetime
from openpyxl.utils import get_column_letter

from osdu_ingest.common.json_text import excerpt
from osdu_ingest.inputs.tables.cells import Cell, Grid, Row, TableFault, oversized_cell
from osdu_ingest.records.findings import Code
from osdu_ingest.records.limits import MAX_CELL_CHARACTERS, MAX_TABLE_ROWS, MAX_UNPACKED_WORKBOOK_BYTES

_FORMULA_TAG = re.compile(rb"[<:]f[\s>/]")
_NO_VALUE = "#N/A"


def workbook_grids(content: bytes, sheet: str | None) -> list[Grid]:
    """The sheet with this name, or else each visible sheet."""
    with _explained():
        book = _Workbook(content)
    sheets = book.values.worksheets
    if sheet is None:
        names = [each.title for each in sheets if each.sheet_state == "visible"]
    elif not (names := [each.title for each in sheets if each.title.strip().casefold() == sheet.strip().casefold()]):
        known = ", ".join(excerpt(each.title) for each in sheets)
        raise TableFault(f"The workbook has no sheet {excerpt(sheet)}. Its sheets are {known}.")
    return [Grid(partial(book.rows, name), sheet=name) for name in names]


class _Workbook:
    def __init__(self, content: bytes) -> None:
        self._content = content
        self._archive = ZipFile(io.BytesIO(content))
        # The archive never gives more bytes for a member than it declares.
        if sum(member.file_size for member in self._archive.infolist()) > MAX_UNPACKED_WORKBOOK_BYTES:
            limit = f"{MAX_UNPACKED_WORKBOOK_BYTES // 2**20:,} MiB"
            raise TableFault(f"The workbook unpacks to more than {limit}. Save it as CSV.", Code.LIMIT_EXCEEDED)
        self.values = self._open(data_only=True)

    def rows(self, sheet: str) -> Iterator[Row]:
        with _explained():
            formulas = _cells_by_row(self._formulas[sheet]) if self._formulas else repeat(())
            for number, cells, written in zip(count(1), _cells_by_row(self.values[sheet]), formulas):
                row = _row(number, cells, written)
                if row.cells or number > MAX_TABLE_ROWS:  # even an empty row past the limit must stop the table
                    yield row

    @cached_property
    def _formulas(self) -> Any:
        """The workbook's formulas, or None if it has none. They tell an empty cell from a formula without a value."""
        sheets = (name for name in self._archive.namelist() if "sheet" in name.lower() and name.endswith(".xml"))
        return self._open(data_only=False) if any(map(self._has_formula, sheets)) else None

    def _has_formula(self, member: str) -> bool:
        with self._archive.open(member) as file:
            tail = b""
            while chunk := file.read(2**20):
                if _FORMULA_TAG.search(tail + chunk):
                    return True
                tail = chunk[-2:]
        return False

    def _open(self, data_only: bool) -> Any:
        with warnings.catch_warnings(action="ignore"):  # they are about styles and other parts that are not read
            return load_workbook(io.BytesIO(self._content), read_only=True, data_only=data_only, keep_links=False)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except TableFault:
        raise
    except Exception as error:  # the archive, the XML parser and openpyxl each have errors of their own
        raise TableFault(
            f"The file is damaged, has a password or is not an .xlsx workbook ({type(error).__name__}). "
            "Save it again as .xlsx without a password, or as CSV."
        ) from None


def _cells_by_row(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # some programs declare too small a size, which would cut the table short
    rows = sheet.iter_rows()
    while True:
        with warnings.catch_warnings(action="ignore"):
            batch = list(islice(rows, 100))
        if not batch:
            return
        yield from batch


def _row(number: int, cells: tuple[Any, ...], written: tuple[Any, ...]) -> Row:
    row = Row(number, ["" if cell.value is None else _value(cell) for cell in cells])
    errors = {}
    for index, cell in enumerate(cells):
        if cell.data_type == "e":
            errors[index] = f"Cell {get_column_letter(index + 1)}{number} holds the error {cell.value}."
        # A formula that gave empty text has the type "str".
        elif written and written[index].data_type == "f" and cell.value is None and cell.data_type != "str":
            row.cells[index] = _NO_VALUE
            errors[index] = (
                f"Cell {get_column_letter(index + 1)}{number} holds a formula without a value. "
                "Open the workbook in a spreadsheet and save it."
            )
    row.errors = errors or None
    while row.cells and row.cells[-1] == "":
        row.cells.pop()
    return row


def _value(cell: Any) -> Cell:
    value: Cell | timedelta = cell.value
    if isinstance(value, str):
        if len(value) > MAX_CELL_CHARACTERS:
            raise oversized_cell(cell.row)
        return value.replace("_x000D_", "\r").strip()  # openpyxl leaves Excel's escape for a carriage return
    if isinstance(value, datetime):
        return value.date() if value.time() == time() and _shows_date_alone(cell.number_format) else value
    if type(value) is int and len(shown := cell.number_format) > 1 and not shown.strip("0"):
        return f"{value:0{len(shown)}}"  # a code such as 007, whose zeros are only in the cell's format
    return str(value) if isinstance(value, timedelta) else value


@cache
def _shows_date_alone(number_format: str) -> bool:
    return is_datetime(number_format.lower()) == "date"
