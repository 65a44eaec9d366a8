"""Writes a first map for a table. Every line that rests on a guess is commented out."""

import math
import textwrap
from typing import Any, NamedTuple

import yaml

from osdu_ingest.common.phrases import printable
from osdu_ingest.inputs.tables.grid import Table
from osdu_ingest.inputs.tables.likeness import likely_columns, likely_key
from osdu_ingest.inputs.tables.units import UNITS_ROW
from osdu_ingest.records.ids import entity_type
from osdu_ingest.schemas.field_types import FieldType

_UNCHOSEN = "COLUMN"
_TYPE_NAMES = {"number": "a number", "integer": "a whole number", "boolean": "true or false"}
_WIDTH = 110


class DataField(NamedTuple):
    """What a starter map says about one field of a record's data."""

    required: bool
    holds: str | None  # None for an object or a list of them, which one cell cannot fill
    is_list: bool


def data_fields(schema: dict[str, Any]) -> dict[str, DataField]:
    """Raises UnusableSchema."""
    data = FieldType.of_record(schema).member("data")
    required, fields = data.required, {}
    for name in dict.fromkeys([*data.names, *required]):
        is_list = (field := data.member(name)).type == "array"
        fields[name] = DataField(name in required, _description(field.item() if is_list else field), is_list)
    return fields


def starter_map(name: str, table: Table, kind: str, fields: dict[str, DataField]) -> str:
    entity = entity_type(kind).rpartition("--")[2]
    simple = [field for field in fields if fields[field].holds]
    named = {field: table.columns[index] for field in ["id", *simple] if (index := table.column(field)) is not None}
    free = [column for column in table.columns if column and column not in named.values()]
    guessed = likely_columns(free, [field for field in simple if field not in named], entity)
    key = named.get("id") or likely_key(free, entity)
    id_line = f"id: {_quoted(_placeholder(key))}"
    lines = [
        *_comment(f"A starter map for {name}. Each row gives one record."),
        *_comment("Guesses are commented out. Check each one, and remove its # to use it."),
        *([f"- {UNITS_ROW}: true  # skips row {table.units_row}, which holds units"] if table.units_row else []),
        f"- kind: {_quoted(kind)}",
        *(
            [f"  {id_line}"]
            if "id" in named
            else ["  # Build the id from a column that is unique and never changes.", f"  # {id_line}"]
        ),
        "  data:",
    ]
    for field, about in fields.items():
        if field in named or field in guessed or about.required:
            lines.append(_field_line(field, about, named.get(field) or guessed.get(field), field in named))
    left_over = [_quoted(_placeholder(column)) for column in free if column != key and column not in guessed.values()]
    unused = [field for field in fields if not (field in named or field in guessed or fields[field].required)]
    if left_over:
        lines += ["", "# These columns are left over:", *(f"#   {each}" for each in left_over)]
    if unused:
        lines += ["", *_comment(f"The kind also has these fields: {', '.join(sorted(unused))}.")]
    return "\n".join(lines)


def _field_line(field: str, about: DataField, column: str | None, certain: bool) -> str:
    value = _quoted(_placeholder(column)) if about.holds else "{}"
    notes = [about.holds or "an object"] + ["required"] * about.required + ["a guess"] * bool(column and not certain)
    key = field if yaml.safe_dump(field).startswith(f"{field}\n") else _quoted(field)
    return f"    {'' if certain else '# '}{key}: {f'[{value}]' if about.is_list else value}  # {'; '.join(notes)}"


def _placeholder(column: str | None) -> str:
    name = " ".join((column or _UNCHOSEN).split())
    if not set(name).isdisjoint("|{}") or name.startswith(("'", '"')):
        name = f'"{name}"' if "'" in name else f"'{name}'"
    return "{{" + name + "}}"


def _quoted(text: str) -> str:
    """On one line, and text to YAML whatever it holds."""
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=math.inf).rstrip("\n")


def _comment(text: str) -> list[str]:
    return textwrap.wrap(printable(text), _WIDTH, initial_indent="# ", subsequent_indent="# ")


def _description(field: FieldType) -> str | None:
    if field.type in ("object", "array") or field.names:
        return None
    if field.is_reference:
        return f"a reference to {printable(field.target or 'a record')}"
    return "a date" if field.format in ("date", "date-time") else _TYPE_NAMES.get(field.type or "", "text")
