"""Turns a table's rows into records: equal ones become one, and collected lists are joined."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from osdu_ingest.common.json_text import encode, member, pointer
from osdu_ingest.inputs.found_records import RowRecord
from osdu_ingest.inputs.tables.builders import RecordBuilder
from osdu_ingest.inputs.tables.cells import Row
from osdu_ingest.inputs.tables.fields import FieldCompiler, Unreadable
from osdu_ingest.inputs.tables.templates import Steps
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.records.references import Record


@dataclass(slots=True)
class _Group:
    """The rows of a record that collects a list with $each."""

    record: Record
    lists: list[list[Any]]
    rows: list[int] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


class RowRecords:
    """Makes the records of one table."""

    def __init__(self, section: str, builders: list[RecordBuilder], fields: FieldCompiler) -> None:
        self.rows: dict[int, list[int]] = {}  # all the rows of each record that has several, by its number in the table
        self._section, self._builders, self._fields = section, builders, fields
        self._count = 0
        self._latest: dict[str, tuple[int, int, int]] = {}  # by id: a hash of the record, its number and its row
        self._groups: dict[tuple[RecordBuilder, bytes], _Group] = {}
        self._spoilt: dict[str, list[Row]] = {}  # the faulty rows that seem to belong to each collecting record

    def by_row(self) -> Iterator[list[RowRecord]]:
        """Gives the new records of each row. Records that collect a list come last, when all their rows are known."""
        unreadable = self._fields.unreadable
        for row in self._fields.table.rows():
            if row.fault:
                yield [self._faulty(row)]
                continue
            made: list[RowRecord] = []
            for builder in self._builders:
                if (record := builder.build(row.cells)) is None:
                    continue
                if builder.collecting and type(record.get("id")) is str:
                    self._collect(builder, record, row.number)
                    continue
                findings = self._findings(record) if unreadable else []
                checkable = (
                    not builder.needs_id
                    or ("id" in record and not findings)
                    or self._keeps_id(builder, record, findings)
                )
                found = RowRecord(self._section, row.number, record, encode(record), findings, checkable)
                if builder.has_derived_ids or not checkable or self._is_new(found, self._count + len(made)):
                    made.append(found)
            if made:
                self._count += len(made)
                yield made
        yield from self._collected()

    def _is_new(self, found: RowRecord, number: int) -> bool:
        record_id, row = found.record["id"], found.position
        content, latest = hash(found.text), self._latest.get(record_id)
        if latest and latest[0] == content:
            if row != latest[2] and (rows := self.rows.setdefault(latest[1], [latest[2]]))[-1] != row:
                rows.append(row)
            return False
        self._latest[record_id] = content, number, row
        return True

    def _keeps_id(self, builder: RecordBuilder, record: Record, findings: list[Finding]) -> bool:
        if "id" not in record:
            column = self._fields.column_of(*builder.columns["/id"])
            message = f"Column {column}: The cell is empty, but the record's id is made of it."
            findings.insert(0, Finding(Code.INVALID_CELL, "/id", message, column))
        elif any(finding.path == "/id" for finding in findings):
            del record["id"]
        return "id" in record

    def _faulty(self, row: Row) -> RowRecord:
        """A faulty row's cells may have shifted, so its record gets no id. That also stops the load from pruning."""
        for builder in self._builders:
            if builder.collecting and type(record_id := (builder.build(row.cells) or {}).get("id")) is str:
                self._spoilt.setdefault(record_id, []).append(row)
        self._fields.unreadable.clear()
        self._count += 1
        finding = Finding(Code.INVALID_ROW, "", row.fault or "")
        record = {"kind": self._builders[0].kind}
        return RowRecord(self._section, row.number, record, encode(record), [finding], checkable=False)

    def _collect(self, builder: RecordBuilder, record: Record, row: int) -> None:
        findings = self._findings(record, row) if self._fields.unreadable else []
        items = [_take(record, steps) for steps in builder.collecting]
        if not (group := self._groups.get(key := (builder, encode(record)))):
            group = self._groups[key] = _Group(record, [[] for _ in items])
        for steps, collected, new in zip(builder.collecting, group.lists, items, strict=True):
            if findings:
                findings = [_moved(finding, pointer(*steps), len(collected)) for finding in findings]
            collected += new
        group.rows.append(row)
        group.findings += findings

    def _collected(self) -> Iterator[list[RowRecord]]:
        for key in list(self._groups):
            record, findings, rows = (group := self._groups.pop(key)).record, group.findings, group.rows
            for steps, items in zip(key[0].collecting, group.lists, strict=True):
                record = _with_list(record, steps, items) if items else record
            for row in self._spoilt.get(record["id"], ()):
                findings.append(Finding(Code.INVALID_ROW, "", f"Row {row.number}, one of its rows: {row.fault}"))
                rows.append(row.number)
            if len(rows) > 1:
                self.rows[self._count] = sorted(rows)
            self._count += 1
            yield [RowRecord(self._section, min(rows), record, encode(record), findings)]

    def _findings(self, record: Record, row: int | None = None) -> list[Finding]:
        """Puts each cell that could not be read into the record as text, so that it can be corrected there too."""
        self._fields.unreadable.clear()
        place = f"Row {row}, column" if row else "Column"
        return [
            Finding(
                Code.INVALID_CELL, pointer(*steps), f"{place} {cell.column}: {cell.fault}", cell.column, cell.fault.hint
            )
            for steps, cell in _replace_unreadable(record, ())
        ]


def _replace_unreadable(holder: Any, steps: Steps) -> Iterator[tuple[Steps, Unreadable]]:
    for step, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(value, Unreadable):
            holder[step] = value.text
            yield (*steps, step), value
        elif isinstance(value, dict | list):
            yield from _replace_unreadable(value, (*steps, step))


def _take(holder: Record, steps: Steps) -> list[Any]:
    """Takes the list out, with any object that held nothing else. Rows share the objects, so they are copied."""
    step = str(steps[0])
    if len(steps) == 1 or step not in holder:
        return list(holder.pop(step, ()))
    inner = holder[step] = holder[step].copy()
    items = _take(inner, steps[1:])
    if not inner:
        del holder[step]
    return items


def _with_list(holder: Record, steps: Steps, items: list[Any]) -> Record:
    step = str(steps[0])
    return holder | {step: _with_list(member(holder, step) or {}, steps[1:], items) if steps[1:] else items}


def _moved(finding: Finding, path: str, position: int) -> Finding:
    """Points a finding on one row's item at that item's position in the whole list."""
    if not f"{finding.path}/".startswith(first := f"{path}/0/"):
        return finding
    moved = f"{path}/{position}{finding.path[len(first) - 1 :]}"
    return Finding(finding.code, moved, finding.message, finding.subject, finding.hint)
