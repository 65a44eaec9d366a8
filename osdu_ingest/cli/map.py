"""The command that prints a starter map for a table."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from osdu_ingest.cli import options
from osdu_ingest.errors import UnusableSchema, UsageError

if TYPE_CHECKING:
    from osdu_ingest.inputs.sources import Source
    from osdu_ingest.inputs.tables.starter import DataField
    from osdu_ingest.schemas.source import SchemaSource


@click.command("map")
@click.argument("table")
@click.option("--kind", required=True, metavar="KIND", help="The kind of record that each row becomes.")
@click.option("--sheet", metavar="NAME", help="The sheet to read, if a workbook has several.")
@click.option("--encoding", metavar="NAME", help="The encoding of a CSV or TSV file that is not UTF-8, such as cp1252.")
@options.schemas
@options.url
@options.partition
def map_table(
    table: str, kind: str, sheet: str | None, encoding: str | None, schemas: Path | None, **values: Any
) -> int:
    """Print a starter map for a CSV, TSV or .xlsx table, to edit and then give to --map."""
    from osdu_ingest.inputs.tables.grid import TableFault, open_table
    from osdu_ingest.inputs.tables.starter import starter_map
    from osdu_ingest.platform.services import Platform
    from osdu_ingest.records.ids import KIND
    from osdu_ingest.schemas.folder import SchemaFolder
    from osdu_ingest.state.meter import Meter

    if not KIND.fullmatch(kind):
        raise UsageError(f"{kind!r} is not a kind. Write authority:source:type:major.minor.patch.")
    source = _table_at(table)
    if schemas:
        fields = _fields_of(kind, SchemaFolder(schemas))
    else:
        with Platform(options.take_platform_settings(values), Meter(None)) as platform:
            fields = _fields_of(kind, platform.schemas)
    try:
        # Fields' names are no help in finding the header: a cell such as "Source" in a title would pass for it.
        opened = open_table(source.name, source.read(), (), encoding, sheet)
    except (TableFault, OSError) as error:
        raise UsageError(f"{source.name}: {str(error) or 'The file is too large.'}") from None
    click.echo(starter_map(source.name, opened, kind, fields).encode())  # a map is UTF-8 whatever the locale
    return 0


def _table_at(location: str) -> "Source":
    from osdu_ingest.inputs.sources import find_sources, is_table
    from osdu_ingest.inputs.tables.grid import TABLE_SUFFIXES

    if is_table(location):
        found = find_sources([location])
        if len(found) == 1:
            return found[0]
    raise UsageError(f"{location} is not a table. Name a file that ends in {', '.join(TABLE_SUFFIXES)}.")


def _fields_of(kind: str, schemas: "SchemaSource") -> dict[str, "DataField"]:
    from osdu_ingest.inputs.tables.starter import data_fields
    from osdu_ingest.schemas.catalog import schema_or_finding, unusable

    try:
        if isinstance(schema := schema_or_finding(schemas, kind), dict):
            return data_fields(schema)
    except UnusableSchema as error:
        schema = unusable(kind, error)
    raise UsageError(f"{schema.message} {schema.hint or ''}".strip())
