"""What a user says about the tables of a load."""

import codecs
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from osdu_ingest.common.locations import locate
from osdu_ingest.errors import UsageError
from osdu_ingest.records.ids import KIND

MapChoice = str | Path | list[Any]
"""A map's file, or its parsed content."""


@dataclass(frozen=True)
class TableOptions:
    """How rows become records: by a map's templates, or else as records of one kind."""

    kind: str = ""
    templates: tuple[dict[str, Any], ...] = ()
    encoding: str | None = None
    sheet: str | None = None
    map_file: Path | None = None
    units_row: bool | None = None  # whether the row under the header holds units; None if the map does not say

    @classmethod
    def of(
        cls,
        kind: str | None = None,
        map: MapChoice | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
    ) -> "TableOptions | None":
        """None if no table is to be read. Raises UsageError."""
        if kind is None and map is None:
            if encoding or sheet:
                raise UsageError(f"--{'encoding' if encoding else 'sheet'} has no effect without --map or --kind.")
            return None
        if kind is not None and map is not None:
            raise UsageError("Give either --map or --kind. A map names the kind of each of its records.")
        try:
            codecs.lookup(encoding or "utf-8")
        except (LookupError, TypeError):
            raise UsageError(f"--encoding {encoding} is unknown. Common ones are cp1252 and utf-16.") from None
        if map is None:
            if not (isinstance(kind, str) and KIND.fullmatch(kind)):
                raise UsageError(f"--kind must read authority:source:type:major.minor.patch, not {kind!r}.")
            return cls(kind, (), encoding, sheet)
        # Only a load with a map pays for these imports.
        from osdu_ingest.inputs.tables.map_file import read_map
        from osdu_ingest.inputs.tables.templates import MapFault, parse_map

        file = None if isinstance(map, list | dict) else locate(map)
        try:
            templates, units_row = parse_map(read_map(file) if file else map)
        except MapFault as fault:
            raise UsageError(f"The map{f' {file}' if file else ''} cannot be used. {fault}") from None
        return cls("", templates, encoding, sheet, file, units_row)
