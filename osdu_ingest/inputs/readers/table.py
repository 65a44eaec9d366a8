"""A CSV, TSV or .xlsx file, whose rows a map or a kind turns into records."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from itertools import chain

from osdu_ingest.common.json_text import excerpt
from osdu_ingest.errors import UnusableSchema
from osdu_ingest.inputs.readers import Reader
from osdu_ingest.inputs.tables.builders import RecordBuilder, kind_of
from osdu_ingest.inputs.tables.fields import FieldCompiler
from osdu_ingest.inputs.tables.grid import TABLE_SUFFIXES, Table, TableFault, open_table
from osdu_ingest.inputs.tables.headers import column_key
from osdu_ingest.inputs.tables.kind_map import expected_columns, template_for
from osdu_ingest.inputs.tables.options import TableOptions
from osdu_ingest.inputs.tables.records import RowRecord, RowRecords
from osdu_ingest.inputs.tables.templates import RecordTemplate, Slot, slots
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.state.load import TableNote

_COLUMNS_NAMED = 10


class TableReader(Reader):
    """The place of a record from row 12 is `wells.csv#row/12`, or `wells.xlsx#Sheet1/row/12`."""

    suffixes = TABLE_SUFFIXES

    def manifests(self) -> Iterable[Iterable[RowRecord]]:
        if not (options := self.context.tables):
            raise TableFault("The file is a table. Say what its rows are, with --map or --kind.", Code.NO_RECORDS)
        try:
            fields, builders = self._compile(options)
        except UnusableSchema as error:
            raise TableFault(f"A schema that the table needs cannot be used: {error}.", Code.UNUSABLE_SCHEMA) from None
        sheet = fields.table.sheet
        section = f"{self.name}#{f'{sheet}/' if sheet else ''}row"
        records = RowRecords(section, builders, fields)
        self.rows, self.columns = records.rows, {section: _columns_by_kind(builders, fields)}
        self.tables = [TableNote(sheet, fields.table.columns, [each.kind for each in builders if each.collecting])]
        self.derives_ids = any(builder.has_derived_ids for builder in builders)
        return records.by_row() if self.derives_ids else _as_one(records.by_row())

    def explain(self, error: ValueError) -> Finding:
        if not isinstance(error, TableFault):
            return Finding(Code.UNREADABLE_FILE, "", f"The table cannot be read: {str(error).rstrip('.')}.")
        return Finding(error.code, "", str(error))

    def _compile(self, options: TableOptions) -> tuple[FieldCompiler, list[RecordBuilder]]:
        placeholders, schema_of = self.context.placeholders, self.context.field_types
        used = [slot.name for template in options.templates for slot in slots(template | {"kind": None})]
        wanted = [name for name in dict.fromkeys(used) if placeholders.value_of(name) is None]
        expected = expected_columns(schema_of(options.kind)) if options.kind else wanted
        table = open_table(self.name, self.content, expected, options.encoding, options.sheet)
        _require(wanted, table)
        templates: Iterable[RecordTemplate] = options.templates
        if options.kind:
            templates = [template_for(options.kind, table.columns, schema_of(options.kind))]
        fields = FieldCompiler(table, placeholders, self.context.partition, has_variables=not options.kind)
        kinds = [(template, kind_of(template, fields)) for template in templates]
        return fields, [RecordBuilder(template, kind, fields, schema_of(kind)) for template, kind in kinds]


def _require(wanted: list[str], table: Table) -> None:
    if not (missing := [name for name in wanted if table.column(name) is None]):
        return
    present = {column_key(name): name for name in table.columns if name}
    named = []
    for name in missing[:_COLUMNS_NAMED]:
        nearest = get_close_matches(column_key(name), present, n=1)
        named.append(excerpt(name) + (f" (did you mean {excerpt(present[nearest[0]])}?)" if nearest else ""))
    more = f" and {len(missing) - len(named):,} more" if len(missing) > len(named) else ""
    holder = f"The sheet {excerpt(table.sheet)}" if table.sheet else "The table"
    raise TableFault(f"{holder} lacks what the map uses: {', '.join(named)}{more}.", Code.MISSING_COLUMN)


def _columns_by_kind(builders: list[RecordBuilder], fields: FieldCompiler) -> dict[str, dict[str, str]]:
    used: dict[str, dict[str, list[Slot]]] = {}
    for builder in builders:
        for path, some in builder.columns.items():
            used.setdefault(builder.kind, {}).setdefault(path, []).extend(some)
    return {kind: {path: fields.column_of(*some) for path, some in paths.items()} for kind, paths in used.items()}


def _as_one(rows: Iterator[list[RowRecord]]) -> list[Iterable[RowRecord]]:
    """Where no id is derived, rows need no scope of their own."""
    return [chain(first, chain.from_iterable(rows))] if (first := next(rows, None)) else []
