"""Reduces a schema to its rules and cuts them into pieces that many kinds share.

Descriptions, `$id`s and defaults go, and every `$ref` is resolved here, inside the schema, so neither
validator can be led to a file or a URL. OSDU's kinds are mostly built from the same abstract schemas,
so a piece compiled once serves hundreds of them.
"""

import hashlib
import re
from collections.abc import Iterator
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

# fastjsonschema reads these differently from jsonschema, so pieces with them are never compiled.
_DISPUTED = frozenset({"contains", "dependencies", "multipleOf", "propertyNames", "uniqueItems"})
_SAFE_NAME = re.compile(r"[\w .:@-]+", re.ASCII)  # names end up in generated code
_OWN_PIECES = ("id", "data")
_DEFINITIONS = "#/definitions/"


class Piece(NamedTuple):
    key: str | None  # the top-level key whose value it governs; None for the record itself
    schema: Any
    compilable: bool


def pieces(schema: Any) -> list[Piece]:
    """A record is valid when it passes all of them."""
    try:
        return list(_Reducer(schema).pieces())
    except (AttributeError, TypeError, RecursionError) as error:
        raise UnusableSchema(f"it is no valid JSON Schema ({error})") from None


class _Reducer:
    def __init__(self, root: Any) -> None:
        self._root = root

    def pieces(self) -> Iterator[Piece]:
        root = self._root
        own = {} if "$ref" in root else {k: v for k, v in root.get("properties", {}).items() if k in _OWN_PIECES}
        envelope = {**root, "properties": root["properties"] | dict.fromkeys(own, True)} if own else root
        yield self._piece(None, envelope)
        for key, schema in own.items():
            if isinstance(schema, dict) and "allOf" in schema and "$ref" not in schema:
                yield from (self._piece(key, member) for member in schema["allOf"])
                schema = {keyword: value for keyword, value in schema.items() if keyword != "allOf"}
            if (piece := self._piece(key, schema)).schema != {}:
                yield piece

    def _piece(self, key: str | None, schema: Any) -> Piece:
        self._definitions: dict[str, Any] = {}
        self._compilable = True
        reduced = self._reduce(schema, "")
        if isinstance(reduced, dict) and len(self._definitions) == 1 and reduced.keys() == {"$ref"}:
            (only,) = self._definitions.values()
            if "$ref" not in str(only):
                return Piece(key, only, self._compilable)
        if self._definitions:
            reduced = {"allOf": [reduced], "definitions": self._definitions}
        return Piece(key, reduced, self._compilable)

    def _reduce(self, schema: Any, home: str) -> Any:
        """`home` points at the embedded schema in which this one stands."""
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
            self._definitions[name] = self._reduce(target, "/".join(place.split("/")[:3]))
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
