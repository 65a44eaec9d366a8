"""The command that prints a starter map for a table."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from osdu_ingest.cli import options
from osdu_ingest.cli.help_layout import command
from osdu_ingest.cli.streams import print_bytes
from osdu_ingest.cli.values import take_platform_settings
from osdu_ingest.errors import UnusableSchema, UsageError

if TYPE_CHECKING:
    from osdu_ingest.inputs.sources import Source
    from osdu_ingest.inputs.tables.starter import DataField
    from osdu_ingest.schemas.source import SchemaSource


@command(
    name="map",
    examples=["map wells.csv --kind osdu:wks:master-data--Well:1.0.0 > map.yaml"],
    sections={
        "Reading the table": [
            options.once("--kind", required=True, metavar="KIND", help="The kind of record that each row becomes."),
            *options.table_format,
        ],
        "Finding the kind's schema": [options.schemas, options.url, options.partition],
    },
)
@click.argument("table")
def map_table(
    table: str, kind: str, sheet: str | None, encoding: str | None, schemas: Path | None, **values: Any
) -> int:
    """Draft a map, which turns a table's rows into records.

    TABLE is a CSV, TSV or .xlsx file. The draft pairs its columns with the fields of the kind, and each guess is
    commented out. Save it, check it, and give it to 'osdu-ingest run --map'.
    """
    from osdu_ingest.inputs.tables.grid import TableFault, open_table
    from osdu_ingest.inputs.tables.starter import starter_map
    from osdu_ingest.platform.services import Platform
    from osdu_ingest.records.ids import KIND
    from osdu_ingest.schemas.folder import SchemaFolder
    from osdu_ingest.state.meter import Meter

    if not KIND.fullmatch(kind):
        raise UsageError(f"{kind!r} is not a kind. A kind looks like osdu:wks:master-data--Well:1.0.0.")
    source = _table_at(table)
    if schemas:
        fields = _fields_of(kind, SchemaFolder(schemas))
    else:
        with Platform(take_platform_settings(values), Meter(None)) as platform:
            fields = _fields_of(kind, platform.schemas)
    try:
        # Fields' names are no help in finding the header: a cell such as "Source" in a title would pass for it.
        opened = open_table(source.name, source.read(), (), encoding, sheet)
    except (TableFault, OSError) as error:
        raise UsageError(f"{source.name}: {str(error) or 'The file is too large.'}") from None
    print_bytes([starter_map(source.name, opened, kind, fields).encode(), b"\n"])
    return 0


def _table_at(location: str) -> "Source":
    from osdu_ingest.inputs.sources import find_sources, is_table
    from osdu_ingest.inputs.tables.grid import TABLE_SUFFIXES

    if is_table(location):
        found = find_sources([location])
        if len(found) == 1:
            return found[0]
    raise UsageError(f"{location} is not a table. Name a file with one of the endings {', '.join(TABLE_SUFFIXES)}.")


def _fields_of(kind: str, schemas: "SchemaSource") -> dict[str, "DataField"]:
    from osdu_ingest.inputs.tables.starter import data_fields
    from osdu_ingest.schemas.catalog import schema_or_finding, unusable

    try:
        if isinstance(schema := schema_or_finding(schemas, kind), dict):
            return data_fields(schema)
    except UnusableSchema as error:
        schema = unusable(kind, error)
    raise UsageError(f"{schema.message} {schema.hint or ''}".strip())
