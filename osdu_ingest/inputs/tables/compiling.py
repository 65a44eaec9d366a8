"""Brings a table, its map and the schemas together."""

from collections.abc import Iterable
from difflib import get_close_matches

from osdu_ingest.common.json_text import excerpt
from osdu_ingest.inputs.readers import Context
from osdu_ingest.inputs.tables.builders import RecordBuilder, kind_of
from osdu_ingest.inputs.tables.fields import FieldCompiler
from osdu_ingest.inputs.tables.grid import Table, TableFault, open_table
from osdu_ingest.inputs.tables.headers import column_key
from osdu_ingest.inputs.tables.kind_map import expected_columns, template_for
from osdu_ingest.inputs.tables.list_marks import whole_lists
from osdu_ingest.inputs.tables.options import TableOptions
from osdu_ingest.inputs.tables.templates import RecordTemplate, Slot, has_derived_ids, slots
from osdu_ingest.records.findings import Code
from osdu_ingest.state.load import TableNote

_COLUMNS_NAMED = 10


def compile_for(
    name: str, content: bytes, options: TableOptions, context: Context
) -> tuple[FieldCompiler, list[RecordBuilder]]:
    """Opens the table, and compiles each record of the map for it. Raises TableFault or UnusableSchema."""
    placeholders, schema_of = context.placeholders, context.field_types
    used = [slot.name for template in options.templates for slot in slots(template | {"kind": None})]
    wanted = [name for name in dict.fromkeys(used) if placeholders.value_of(name) is None]
    expected = expected_columns(schema_of(options.kind)) if options.kind else wanted
    table = open_table(name, content, expected, options.encoding, options.sheet, wanted or None, options.units_row)
    _require(wanted, table)
    templates: Iterable[RecordTemplate] = options.templates
    if options.kind:
        templates = [template_for(options.kind, table.columns, schema_of(options.kind))]
    derives_ids = any(map(has_derived_ids, templates))
    fields = FieldCompiler(table, placeholders, context.partition, not options.kind, derives_ids)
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


def columns_by_kind(builders: list[RecordBuilder], fields: FieldCompiler) -> dict[str, dict[str, str]]:
    used: dict[str, dict[str, list[Slot]]] = {}
    for builder in builders:
        for path, some in builder.columns.items():
            used.setdefault(builder.kind, {}).setdefault(path, []).extend(some)
    return {kind: {path: fields.column_of(*some) for path, some in paths.items()} for kind, paths in used.items()}


def note_on(table: Table, section: str, builders: list[RecordBuilder]) -> TableNote:
    lists: dict[str, list[list[str]]] = {}
    for builder in builders:
        for steps in builder.collecting:
            lists.setdefault(builder.kind, []).append(list(map(str, steps)))
    whole = whole_lists(row.remark for row in table.rows()) if table.is_returned and lists else set()
    return TableNote(section, table.sheet, table.columns, lists, table.is_returned, whole)
