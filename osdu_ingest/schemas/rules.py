"""Reduces a schema to its rules, one property at a time.

Descriptions, `$id`s and defaults go, and every `$ref` is resolved here, inside the schema, so neither
validator can be led to a file or a URL.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from osdu_ingest.errors import UnusableSchema
from osdu_ingest.jsontext import excerpt
from osdu_ingest.schemas.formats import FORMATS
from osdu_ingest.schemas.patterns import to_python

_ONE_SCHEMA = frozenset(
    {"additionalItems", "additionalProperties", "contains", "else", "if", "not", "propertyNames", "then"}
)
_SCHEMA_LISTS = frozenset({"allOf", "anyOf", "oneOf"})
_PLAIN_VALUES = frozenset(
    {"const", "enum", "exclusiveMaximum", "exclusiveMinimum", "maximum", "minimum", "multipleOf", "required", "type"}
    | {"maxItems", "minItems", "maxLength", "minLength", "maxProperties", "minProperties", "uniqueItems"}
)
_RULES = _ONE_SCHEMA | _SCHEMA_LISTS | _PLAIN_VALUES
_RULES |= {"dependencies", "format", "items", "pattern", "patternProperties", "properties"}

# fastjsonschema reads these differently from jsonschema, so rules with them are never compiled.
_DISPUTED = frozenset({"contains", "dependencies", "multipleOf", "propertyNames", "uniqueItems"})
_SAFE_NAME = re.compile(r"[\w .:@-]+", re.ASCII)  # names end up in generated code
_DEFINITIONS = "#/definitions/"


class Placed(NamedTuple):
    schema: Any
    home: str = ""  # points at the embedded schema in which this one stands


class Rules(NamedTuple):
    """A schema that needs nothing outside itself."""

    schema: dict[str, Any]
    compilable: bool


class Reducer:
    """Its methods raise UnusableSchema, or whatever a malformed schema makes them."""

    def __init__(self, root: Any) -> None:
        self._root = root

    def split(self, demands: Iterable[Placed]) -> tuple[list[Placed], dict[str, list[Placed]]]:
        """What the schemas demand of an object as a whole, and of each of its properties."""
        whole: list[Placed] = []
        by_property: dict[str, list[Placed]] = {}
        for schema, home in self._flatten(demands):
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

    def _flatten(self, demands: Iterable[Placed]) -> Iterator[Placed]:
        for schema, home in demands:
            if isinstance(schema, dict) and "$ref" in schema:
                place, target = self._resolve(schema["$ref"], home)
                yield from self._flatten([Placed(target, _home_of(place))])
                continue
            yield Placed(schema, home)
            if isinstance(schema, dict):
                yield from self._flatten(Placed(member, home) for member in schema.get("allOf", ()))

    def _reduce(self, schema: Any, home: str) -> Any:
        if isinstance(schema, bool):
            return schema
        if "$ref" in schema:
            return {"$ref": _DEFINITIONS + self._define(schema["$ref"], home)}
        reduced = {}
        for keyword, value in schema.items():
            if keyword in _RULES and (keyword != "format" or value in FORMATS):
                reduced[keyword] = self._reduce_value(keyword, value, home)
        return reduced

    def _reduce_value(self, keyword: str, value: Any, home: str) -> Any:
        if keyword in _DISPUTED:
            self._compilable = False
        if keyword == "pattern":
            return to_python(value)
        if keyword in _SCHEMA_LISTS or (keyword == "items" and isinstance(value, list)):
            return [self._reduce(member, home) for member in value]
        if keyword in _ONE_SCHEMA or keyword == "items":
            return self._reduce(value, home)
        if keyword == "patternProperties":
            return {to_python(pattern): self._reduce(member, home) for pattern, member in value.items()}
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


def _home_of(place: str) -> str:
    return "/".join(place.split("/")[:3])
