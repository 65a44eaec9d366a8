"""Gives a table's rejected rows back as a CSV file that loads like the table, for `--rejected FILE.csv`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath

from osdu_ingest.errors import UsageError
from osdu_ingest.inputs.sources import Source, is_table
from osdu_ingest.inputs.tables.companions import companions
from osdu_ingest.inputs.tables.filters import Filter
from osdu_ingest.inputs.tables.grid import Cell, Row, Table, open_table
from osdu_ingest.inputs.tables.list_marks import list_mark, may_lack_rows
from osdu_ingest.inputs.tables.numbers import decimal_mark
from osdu_ingest.inputs.tables.options import TableOptions
from osdu_ingest.inputs.tables.templates import Slot, slots
from osdu_ingest.inputs.tables.values import as_text
from osdu_ingest.records.findings import shortened
from osdu_ingest.report.rejected_rows import write_rows
from osdu_ingest.state.load import Load, Outcome, TableNote


class ReturnedRows:
    """Checks before the load that its rows can be given back, and writes them after it."""

    def __init__(self, location: str | Path, sources: Sequence[Source], options: TableOptions | None) -> None:
        if PurePosixPath(str(location)).suffix.lower() != ".csv":
            raise UsageError(f"Rejected rows are written only as CSV, so {location} must end in .csv.")
        read = [source for source in sources if not source.ignored_because]
        # Two tables may write dates and numbers differently, even if they have the same columns.
        if not options or len(read) != 1 or not is_table(read[0].name):
            raise UsageError(
                f"--rejected {location} gives rows back, so the load must be one table, with --map or --kind. "
                "Name a .json file to get the rejected records of any load."
            )
        self._options = options
        self._source = replace(read[0], read=cache(read[0].read))  # the file may change during the load
        self.sources = [self._source if source is read[0] else source for source in sources]

    def write(self, load: Load, path: Path) -> None:
        if not load.state.tables:  # the file was rejected as a whole
            write_rows([], [], ",", path)
            return
        note = load.state.tables[0]
        options, source = self._options, self._source
        used = [slot for template in options.templates for slot in slots(template)]
        names = [slot.name for slot in used] or None
        table = open_table(
            source.name, source.read(), note.columns, options.encoding, note.sheet, names, options.units_row
        )
        remarks = _findings_by_row(load)
        for number, reason in companions(table, remarks, _groups(load, note)).items():
            remarks[number] = f"Not rejected, but keep it. {reason}"
        _mark_whole_lists(load, note, remarks)
        commas = _with_decimal_commas(table, remarks, used) if table.sheet else set()
        rows = ((f"Row {row.number}: {remarks[row.number]}", _texts(row, commas)) for row in _among(table, remarks))
        # Semicolons bear on how numbers are read, and are what the user's spreadsheet expects.
        write_rows(table.columns, rows, ";" if table.delimiter == ";" else ",", path)


def _rows_of(load: Load, index: int) -> list[int]:
    return list(load.state.rows.get(index) or [load.entries[index].position])


def _findings_by_row(load: Load) -> dict[int, str]:
    findings = dict(load.state.findings)
    by_id = {load.entries[index].id: found for index, found in findings.items()}
    findings |= {
        index: by_id[record_id]
        for index in load.having(Outcome.DUPLICATE)
        if (record_id := load.entries[index].id) in by_id
    }
    sentences: dict[int, list[str]] = defaultdict(list)
    for index, found in findings.items():
        own = [f"{finding.message} {finding.hint or ''}".strip() for finding in found]
        for number in _rows_of(load, index):
            sentences[number] += own
    return {number: shortened(" ".join(dict.fromkeys(each))) for number, each in sentences.items()}


def _groups(load: Load, note: TableNote) -> Iterator[list[int]]:
    """Rows that must come back together. Alone, one would store a shorter list, or a copy that lost a conflict."""
    for index in load.state.rows:
        if load.entries[index].kind in note.collected_lists:
            yield _rows_of(load, index)
    for loser, winner in load.state.overridden.items():
        yield _rows_of(load, loser) + _rows_of(load, winner)


def _mark_whole_lists(load: Load, note: TableNote, remarks: dict[int, str]) -> None:
    """When the file is loaded, only a record with these marks may replace the items of its stored list."""
    rows_by_id: dict[str, set[int]] = defaultdict(set)
    for index, entry in enumerate(load.entries if note.collected_lists else ()):
        if entry.id and entry.kind in note.collected_lists and not may_lack_rows(entry, note):
            rows_by_id[entry.id].update(_rows_of(load, index))
    for record_id, numbers in rows_by_id.items():
        if numbers <= remarks.keys():
            mark = list_mark(record_id, len(numbers))
            remarks |= {number: f"{remarks[number]} {mark}" for number in numbers}


def _among(table: Table, remarks: dict[int, str]) -> Iterator[Row]:
    return (row for row in table.rows() if row.number in remarks) if remarks else iter(())


def _with_decimal_commas(table: Table, remarks: dict[int, str], used: list[Slot]) -> set[int]:
    """The columns in which a workbook's numbers need a decimal comma, or 1.234 would be read back as 1234."""
    told = (table.column(slot.name) for slot in used if Filter("number", (",",)) in slot.filters)
    return {column for column in told if column is not None} | {
        column
        for row in _among(table, remarks)
        for column, cell in enumerate(row.cells)
        if isinstance(cell, str) and decimal_mark(cell) == ","
    }


def _texts(row: Row, commas: set[int]) -> list[str]:
    def text(column: int, cell: Cell) -> str:
        return as_text(cell).replace(".", ",") if type(cell) is float and column in commas else as_text(cell)

    return [text(column, cell) for column, cell in enumerate(row.cells)]
