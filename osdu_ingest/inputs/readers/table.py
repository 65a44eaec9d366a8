"""A CSV, TSV or .xlsx file, whose rows a map or a kind turns into records."""

from collections.abc import Iterable, Iterator
from itertools import chain

from osdu_ingest.errors import UnusableSchema
from osdu_ingest.inputs.found_records import RowRecord
from osdu_ingest.inputs.readers import Reader
from osdu_ingest.inputs.tables.cells import TABLE_SUFFIXES, TableFault
from osdu_ingest.records.findings import Code, Finding


class TableReader(Reader):
    """Reads a table. The place of a record from row 12 is `wells.csv#row/12`, or `wells.xlsx#Sheet1/row/12`."""

    suffixes = TABLE_SUFFIXES

    def manifests(self) -> Iterable[Iterable[RowRecord]]:
        # Only a load with a table pays for these imports.
        from osdu_ingest.inputs.tables.compiling import columns_by_kind, compile_for, note_on
        from osdu_ingest.inputs.tables.records import RowRecords

        if not (options := self.context.tables):
            raise TableFault("The file is a table, so it needs --map or --kind.", Code.NO_RECORDS)
        try:
            fields, builders = compile_for(self.name, self.content, options, self.context)
        except UnusableSchema as error:
            raise TableFault(f"A schema that the table needs cannot be used: {error}.", Code.UNUSABLE_SCHEMA) from None
        sheet = fields.table.sheet
        section = f"{self.name}#{f'{sheet}/' if sheet else ''}row"
        records = RowRecords(section, builders, fields)
        self.rows, self.columns = records.rows, {section: columns_by_kind(builders, fields)}
        self.tables = [note_on(fields.table, section, builders)]
        self.derives_ids = fields.derives_ids
        return records.by_row() if self.derives_ids else _as_one(records.by_row())

    def explain(self, error: ValueError) -> Finding:
        if not isinstance(error, TableFault):
            return Finding(Code.UNREADABLE_FILE, "", f"The table cannot be read: {str(error).rstrip('.')}.")
        return Finding(error.code, "", str(error))


def _as_one(rows: Iterator[list[RowRecord]]) -> list[Iterable[RowRecord]]:
    """Where no id is derived, rows need no scope of their own."""
    return [chain(first, chain.from_iterable(rows))] if (first := next(rows, None)) else []
