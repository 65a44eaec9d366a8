"""Writes a first map for a table. Only what needs no guess is in force; the rest is in comments."""

import math
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import yaml

from osdu_ingest.common.phrases import printable
from osdu_ingest.inputs.tables.grid import Table
from osdu_ingest.inputs.tables.likeness import likely_columns, likely_key
from osdu_ingest.schemas.rules import Placed, Reducer

_UNCHOSEN = "COLUMN"
_TYPE_NAMES = {"string": "text", "number": "a number", "integer": "a whole number", "boolean": "true or false"}
_WIDTH = 110


class DataField(NamedTuple):
    """What a starter map says about one field of a record's data."""

    required: bool
    holds: str | None  # None for an object or a list of them, which one cell cannot fill
    is_list: bool


def data_fields(schema: dict[str, Any]) -> dict[str, DataField]:
    """Raises UnusableSchema."""
    reducer = Reducer(schema)
    whole, members = reducer.split(reducer.split([Placed(schema)])[1].get("data", []))
    required = set(_stated(whole, "required"))
    fields = {}
    for name in dict.fromkeys([*members, *sorted(required)]):
        rules = list(reducer.possible(members.get(name, [])))
        items = [Placed(rule["items"], home) for rule, home in rules if _has_one_item_rule(rule)]
        holds = _description(list(reducer.possible(items)) if items else rules)
        fields[name] = DataField(name in required, holds, bool(items))
    return fields


def starter_map(name: str, table: Table, kind: str, fields: dict[str, DataField]) -> str:
    record_type = kind.split(":")[2]
    entity = record_type.rpartition("--")[2]
    simple = [field for field in fields if fields[field].holds]
    named = {field: table.columns[index] for field in ["id", *simple] if (index := table.column(field)) is not None}
    free = [column for column in table.columns if column and column not in named.values()]
    guessed = likely_columns(free, [field for field in simple if field not in named], entity)
    key = named.get("id") or likely_key(free, entity)
    id_line = f"id: {_quoted('{{NAMESPACE}}:' + record_type + ':' + _placeholder(key))}"
    lines = [
        *_comment(f"A starter map for {name}. Each row gives one record."),
        *_comment("Guesses are commented out. Check each one, and remove its # to use it."),
        f"- kind: {_quoted(kind)}",
        *(
            [f"  id: {_quoted(_placeholder(key))}"]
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
    return "{{" + " ".join((column or _UNCHOSEN).split()) + "}}"


def _quoted(text: str) -> str:
    """On one line, and text to YAML whatever it holds."""
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=math.inf).rstrip("\n")


def _comment(text: str) -> list[str]:
    return textwrap.wrap(printable(text), _WIDTH, initial_indent="# ", subsequent_indent="# ")


def _description(rules: list[Placed]) -> str | None:
    types = list(_stated(rules, "type"))
    if "object" in types or "array" in types or any(_stated(rules, "properties")):
        return None
    if any("--" in pattern.replace("\\", "") for pattern in _stated(rules, "pattern")):
        return "a reference"
    if {"date", "date-time"}.intersection(_stated(rules, "format")):
        return "a date"
    return next((_TYPE_NAMES[name] for name in types if name in _TYPE_NAMES), "text")


def _has_one_item_rule(rule: Any) -> bool:
    return isinstance(rule, dict) and isinstance(rule.get("items"), dict)


def _stated(rules: Iterable[Placed], keyword: str) -> Iterator[Any]:
    """The keyword's values in these rules. A list is given item by item."""
    for rule, _ in rules:
        if isinstance(rule, dict) and keyword in rule:
            yield from rule[keyword] if isinstance(rule[keyword], list) else [rule[keyword]]
