"""The syntax of a map. It is checked here, before any table or schema is known."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from osdu_ingest.common.json_text import encode, excerpt, pointer
from osdu_ingest.inputs.tables.filters import Filter, Lookups, checked_filter
from osdu_ingest.inputs.tables.units import UNITS_ROW
from osdu_ingest.records.ids import SURROGATE_PREFIX
from osdu_ingest.records.limits import MAX_DEPTH

Steps = tuple[str | int, ...]
RecordTemplate = dict[str, Any]
"""A record in which each string is a Text, and a list may be an Each."""

_EACH, _LOOKUPS = "$each", "$lookups"
_QUOTED = r""""[^"]*+"|'[^']*+'"""
_SLOT = re.compile(rf"\{{\{{\s*+({_QUOTED}|[^|{{}}]++)\s*+((?:\|(?:{_QUOTED}|[^{{}}])*+)?)\}}\}}")
_FILTER = re.compile(rf"\|\s*+(\w++)\s*+(?:\(((?:{_QUOTED}|[^()])*+)\))?\s*+")


class MapFault(ValueError):
    """A map is malformed. The message is a whole sentence."""


@dataclass(frozen=True)
class Slot:
    """One {{name | filter}}, where the name is a column or a variable."""

    name: str
    filters: tuple[Filter, ...] = ()


@dataclass(frozen=True)
class Text:
    """A string of the map."""

    parts: tuple[str | Slot, ...]

    @property
    def is_surrogate_key(self) -> bool:
        return any(isinstance(part, str) and part.startswith(SURROGATE_PREFIX) for part in self.parts[:1])


@dataclass(frozen=True)
class Each:
    """A list that collects this item from each of a record's rows."""

    item: Any


def parse_map(content: Any) -> tuple[tuple[RecordTemplate, ...], bool | None]:
    """Gives the map's records, and what it says about a row of units."""
    items = [content] if isinstance(content, dict) else content
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise MapFault("It must be a list of records, each an object with a kind and data.")
    lookups: Lookups = {}
    units_row = None
    for item in items:
        lookups |= _lookups(item) if _LOOKUPS in item else {}
        units_row = _units_row(item) if UNITS_ROW in item else units_row
    templates = []
    for number, item in enumerate((item for item in items if _LOOKUPS not in item and UNITS_ROW not in item), 1):
        try:
            templates.append(_record(item, lookups))
        except MapFault as fault:
            raise MapFault(f"In record {number}, {fault}") from None
    if not templates:
        raise MapFault("It holds no record.")
    return tuple(templates), units_row


def nodes(template: Any, steps: Steps = ()) -> Iterator[tuple[Steps, Any]]:
    """Every value in the template, and the template itself, each with the steps that lead to it."""
    yield steps, template
    if isinstance(template, Each):
        yield from nodes(template.item, (*steps, 0))
    elif isinstance(template, dict | list):
        for step, member in template.items() if isinstance(template, dict) else enumerate(template):
            yield from nodes(member, (*steps, step))


def slots(template: Any) -> list[Slot]:
    texts = (node for _, node in nodes(template) if isinstance(node, Text))
    return [part for text in texts for part in text.parts if isinstance(part, Slot)]


def has_derived_ids(template: RecordTemplate) -> bool:
    """Whether the record lacks an id, or has or names a surrogate key."""
    return "id" not in template or any(isinstance(node, Text) and node.is_surrogate_key for _, node in nodes(template))


def _units_row(item: dict[str, Any]) -> bool:
    if len(item) > 1 or not isinstance(value := item[UNITS_ROW], bool):
        raise MapFault(f"{UNITS_ROW} must be an item of its own that is true or false, such as - {UNITS_ROW}: true.")
    return value


def _lookups(item: dict[str, Any]) -> Lookups:
    tables = item[_LOOKUPS]
    if len(item) > 1 or not isinstance(tables, dict) or not all(isinstance(each, dict) for each in tables.values()):
        raise MapFault(f"{_LOOKUPS} must be an item of its own, such as {_LOOKUPS}: {{status: {{P&A: Abandoned}}}}.")
    for name, table in tables.items():
        if not all(isinstance(value, str | int | float | None) for value in table.values()):
            raise MapFault(f"Each entry of the lookup table {name} must be text, a number, true or false.")
    return {
        name: {str(key).strip(): "" if value is None else value for key, value in table.items()}
        for name, table in tables.items()
    }


def _record(item: dict[str, Any], lookups: Lookups) -> RecordTemplate:
    if not isinstance(item.get("kind"), str):
        raise MapFault("the kind is missing.")
    if not isinstance(item.get("id", ""), str):
        raise MapFault("the id must be text.")
    template = {key: _parsed(value, (key,), lookups) for key, value in item.items() if (key, value) != ("id", "")}
    if not slots(template):
        raise MapFault("no column is used. A record that is the same for all rows belongs in a manifest.")
    if has_derived_ids(template) and any(isinstance(node, Each) for _, node in nodes(template)):
        raise MapFault(f"{_EACH} collects the rows that have the same id, so it needs an id and no surrogate key.")
    return template


def _parsed(value: Any, steps: Steps, lookups: Lookups) -> Any:
    try:
        if len(steps) > MAX_DEPTH:
            raise ValueError(f"it nests more than {MAX_DEPTH} levels deep")
        if isinstance(value, str):
            return _text(value, lookups)
        if not isinstance(value, dict | list):
            return _constant(value)
        if isinstance(value, dict):
            _check_keys(value, steps)
    except ValueError as fault:
        raise MapFault(f"at {pointer(*steps)}, {fault}.") from None
    if isinstance(value, list):
        return [_parsed(item, (*steps, position), lookups) for position, item in enumerate(value)]
    if _EACH in value:
        return Each(_parsed(value[_EACH], (*steps, 0), lookups))
    return {key: _parsed(member, (*steps, key), lookups) for key, member in value.items()}


def _constant(value: Any) -> Any:
    if value is not None and (not isinstance(value, int | float) or encode(value) == b"null"):
        raise ValueError(f"{value!r} is not a JSON value")
    return value


def _check_keys(members: dict[Any, Any], steps: Steps) -> None:
    for key in members:
        if not isinstance(key, str) or "{{" in key:
            raise ValueError(f"the key {key!r} must be plain text")
        if key.startswith("$") and key != _EACH:
            raise ValueError(f"{key} is unknown; a record knows only {_EACH}")
    if _EACH in members and (len(members) > 1 or any(isinstance(step, int) for step in steps)):
        raise ValueError(f"{_EACH} must stand alone in place of a list, and not inside another list")


def _text(text: str, lookups: Lookups) -> Text:
    pieces = _SLOT.split(text)
    if any("{{" in piece for piece in pieces[::3]):
        raise ValueError(f"{excerpt(text)} has a {{{{ that is not followed by a column and }}}}")
    parts: list[str | Slot] = [pieces[0]]
    for name, filters, rest in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        unquoted = name[1:-1] if re.fullmatch(_QUOTED, name) else name.strip()
        parts += [Slot(unquoted, _filters(filters, lookups)), rest]
    parts = [part for part in parts if part]
    for slot in (part for part in parts if isinstance(part, Slot)):
        if any(each.name == "split" for each in (slot.filters if len(parts) > 1 else slot.filters[:-1])):
            raise ValueError("split must be the last filter, with no text around the braces")
    return Text(tuple(parts))


def _filters(text: str, lookups: Lookups) -> tuple[Filter, ...]:
    if _FILTER.sub("", text):
        raise ValueError(f"{excerpt(text)} is not a list of filters such as | upper | default('none')")
    return tuple(checked_filter(name, _arguments(given), lookups) for name, given in _FILTER.findall(text))


def _arguments(text: str) -> tuple[Any, ...]:
    try:
        values: list[Any] = ast.literal_eval(f"[{text}]")
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        values = [None]
    if not isinstance(values, list) or not all(isinstance(value, str | int | float) for value in values):
        raise ValueError(f"({text}) must hold text in quotes, or numbers")
    return tuple(values)
