"""Reduces a schema to its rules, one property at a time.

Descriptions, `$id`s and defaults go, and every `$ref` is resolved here, inside the schema, so neither
validator can be led to a file or a URL.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from types import UnionType
from typing import Any, NamedTuple
from urllib.parse import unquote

from osdu_ingest.common.json_text import excerpt
from osdu_ingest.errors import UnusableSchema
from osdu_ingest.schemas.formats import FORMATS
from osdu_ingest.schemas.patterns import in_python

_ONE_SCHEMA = frozenset(
    {"additionalItems", "additionalProperties", "contains", "else", "if", "not", "propertyNames", "then"}
)
_SCHEMA_LISTS = frozenset({"allOf", "anyOf", "oneOf"})
_PLAIN_VALUES = frozenset(
    {"const", "enum", "exclusiveMaximum", "exclusiveMinimum", "maximum", "minimum", "multipleOf", "required", "type"}
    | {"maxItems", "minItems", "maxLength", "minLength", "maxProperties", "minProperties", "uniqueItems"}
)
_CONDITIONS = frozenset({"else", "if", "then"})
_RULES = _ONE_SCHEMA | _SCHEMA_LISTS | _PLAIN_VALUES
_RULES |= {"dependencies", "format", "items", "pattern", "patternProperties", "properties"}
_KEYWORDS = _RULES | {"$ref"}
_FORMS: dict[str, tuple[type | UnionType, str]] = {
    **dict.fromkeys(_PLAIN_VALUES - {"const", "uniqueItems"}, (int | float, "a number")),
    **dict.fromkeys(_SCHEMA_LISTS | {"enum", "required"}, (list, "a list")),
    **dict.fromkeys(_ONE_SCHEMA, (dict | bool, "a schema")),
    **dict.fromkeys(("dependencies", "patternProperties", "properties"), (dict, "an object")),
    **dict.fromkeys(("$ref", "pattern"), (str, "text")),
    "items": (dict | bool | list, "a schema or a list"),
    "type": (str | list, "text or a list"),
}
_TYPES = ("array", "boolean", "integer", "null", "number", "object", "string")

# fastjsonschema reads these differently from jsonschema, so rules with them are never compiled.
_DISPUTED = frozenset({"contains", "dependencies", "multipleOf", "propertyNames", "uniqueItems"})
_SAFE_NAME = re.compile(r"[\w .:@-]+", re.ASCII)  # names end up in generated code
_DEFINITIONS = "#/definitions/"


class Placed(NamedTuple):
    """A part of a schema, with the place that its references start from."""

    schema: Any
    home: str = ""  # points at the embedded schema in which this one stands


class Rules(NamedTuple):
    """A schema that needs nothing outside itself."""

    schema: dict[str, Any]
    compilable: bool


class Reducer:
    """Reduces the parts of one schema. For a malformed schema, its methods may raise any error."""

    def __init__(self, root: Any) -> None:
        self._root = root

    def split(self, demands: Iterable[Placed]) -> tuple[list[Placed], dict[str, list[Placed]]]:
        """What the schemas demand of an object as a whole, and of each of its properties."""
        whole: list[Placed] = []
        by_property: dict[str, list[Placed]] = {}
        for schema, home in self._flatten(demands, _conjuncts, {}):
            if isinstance(schema, dict):
                schema = {keyword: value for keyword, value in schema.items() if keyword != "allOf"}
                properties = schema.pop("properties", {})
                for name, member in properties.items():
                    by_property.setdefault(name, []).append(Placed(member, home))
                if "additionalProperties" in schema:
                    schema["properties"] = dict.fromkeys(properties, True)
            whole.append(Placed(schema, home))
        return whole, by_property

    def rules(self, demands: Iterable[Placed]) -> Rules:
        """All the demands as one schema."""
        self._definitions: dict[str, Any] = {}
        self._compilable = True
        members: list[Any] = []
        for schema, home in demands:
            if (reduced := self._reduce(schema, home)) not in members:
                members.append(reduced)
        alone = len(members) == 1 and isinstance(members[0], dict) and "$ref" not in members[0]
        combined = members[0] if alone else {"allOf": members or [True]}
        return Rules(combined | {"definitions": self._definitions}, self._compilable)

    def possible(self, demands: Iterable[Placed]) -> list[Placed]:
        """Every schema object that may apply to the same value as these do, even if only as one alternative."""
        return [each for each in self._flatten(demands, _possibilities, {}) if isinstance(each.schema, dict)]

    def _flatten(
        self, demands: Iterable[Placed], inner: Callable[[Any], Iterable[Any]], finished: dict[str, bool]
    ) -> Iterator[Placed]:
        for written, home in demands:
            schema = _keywords(written)
            if isinstance(schema, bool) or "$ref" not in schema:
                yield Placed(schema, home)
                if not isinstance(schema, bool) and (members := [Placed(each, home) for each in inner(schema)]):
                    yield from self._flatten(members, inner, finished)
                continue
            place, target = self._resolve(schema["$ref"], home)
            if place not in finished:
                finished[place] = False
                yield from self._flatten([Placed(target, _home_of(place))], inner, finished)
                finished[place] = True
            elif not finished[place]:
                raise UnusableSchema(f"its $ref {excerpt(schema['$ref'])} leads back to itself")

    def _reduce(self, schema: Any, home: str) -> Any:
        schema = _keywords(schema)
        if isinstance(schema, bool):
            return schema
        if "$ref" in schema:
            return {"$ref": _DEFINITIONS + self._define(schema["$ref"], home)}
        reduced = {}
        for keyword, value in schema.items():
            if keyword != "format" or (isinstance(value, str) and value in FORMATS):
                reduced[keyword] = self._reduce_value(keyword, value, home)
        return reduced

    def _reduce_value(self, keyword: str, value: Any, home: str) -> Any:
        if keyword in _DISPUTED:
            self._compilable = False
        if keyword in ("pattern", "patternProperties"):
            for pattern in [value] if keyword == "pattern" else value:
                in_python(pattern)
        if keyword == "type" and value not in _TYPES and not all(name in _TYPES for name in value or [value]):
            raise UnusableSchema(f"its type {excerpt(value)} is not one of {', '.join(_TYPES)}")
        if keyword in _SCHEMA_LISTS or (keyword == "items" and isinstance(value, list)):
            return [self._reduce(member, home) for member in value]
        if keyword in _ONE_SCHEMA or keyword == "items":
            return self._reduce(value, home)
        if keyword == "patternProperties":
            return {pattern: self._reduce(member, home) for pattern, member in value.items()}
        if keyword in ("properties", "required") and not all(map(_SAFE_NAME.fullmatch, value)):
            self._compilable = False
        if keyword in ("properties", "dependencies"):
            return {name: item if isinstance(item, list) else self._reduce(item, home) for name, item in value.items()}
        if keyword in ("const", "enum") and "{" in str(value):
            self._compilable = False  # fastjsonschema would follow a $ref even in there
        return value

    def _define(self, reference: str, home: str) -> str:
        place, target = self._resolve(reference, home)
        name = "d" + hashlib.sha256(place.encode()).hexdigest()[:16]
        if name not in self._definitions:
            # A loop that never steps into the value would keep either validator going round.
            list(self._flatten([Placed({"$ref": reference}, home)], _applied_in_place, {}))
            self._definitions[name] = True  # lets a schema refer to itself
            self._definitions[name] = self._reduce(target, _home_of(place))
        return name

    def _resolve(self, reference: str, home: str) -> tuple[str, Any]:
        if reference.startswith("#"):
            path = unquote(reference[1:])
            # An embedded schema may still refer to its own definitions as if it stood alone.
            places = [home + path, path] if home and "$id" in self._follow(home) else [path]
        else:
            places = [f"/definitions/{reference}"]
        for place in places:
            if (target := self._follow(place)) is not None:
                return place, target
        raise UnusableSchema(f"its $ref {excerpt(reference)} leads to nothing inside it")

    def _follow(self, place: str) -> Any:
        if place and not place.startswith("/"):
            return None
        value = self._root
        for step in place.split("/")[1:]:
            try:
                value = value[int(step) if isinstance(value, list) else step.replace("~1", "/").replace("~0", "~")]
            except (LookupError, ValueError, TypeError):
                return None
        return value


def _keywords(schema: Any) -> Any:
    """A schema's rules and its $ref. A null keyword counts as absent, as serialisers write it for an unset field."""
    if isinstance(schema, bool):
        return schema
    if not isinstance(schema, dict):
        raise UnusableSchema(f"it has {excerpt(schema)} in place of a schema")
    if isinstance(reference := schema.get("$ref"), str):
        return {"$ref": reference}
    kept = {}
    for keyword, value in schema.items():
        if keyword in _KEYWORDS and (value is not None or keyword == "const"):
            if keyword in _FORMS and not isinstance(value, _FORMS[keyword][0]):
                raise UnusableSchema(f"its keyword {keyword} must be {_FORMS[keyword][1]}, not {excerpt(value)}")
            kept[keyword] = value
    return kept


def _conjuncts(schema: Any) -> Any:
    return schema.get("allOf", ())


def _possibilities(schema: Any) -> Iterator[Any]:
    for keyword, value in schema.items():
        if keyword in _SCHEMA_LISTS:
            yield from value
        elif keyword in _CONDITIONS:
            yield value
        elif keyword == "dependencies":
            yield from (member for member in value.values() if not isinstance(member, list))


def _applied_in_place(schema: Any) -> list[Any]:
    return [*_possibilities(schema), *([schema["not"]] if "not" in schema else [])]


def _home_of(place: str) -> str:
    return "/".join(place.split("/")[:3])
