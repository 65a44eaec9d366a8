"""What a schema says about a field's type, for input that has no types of its own."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

from osdu_ingest.schemas.rules import Placed, Reducer

_RELATIONSHIP = "x-osdu-relationship"
# Where a field may have several types, the first of these is taken. Text comes first as it loses nothing.
_TYPES = ("string", "number", "integer", "boolean", "array", "object")


class FieldType:
    """One place in a kind's records, in any of the schema's alternatives. Its methods raise UnusableSchema."""

    def __init__(self, reducer: Reducer, demands: list[Placed]) -> None:
        self._reducer, self._demands = reducer, demands
        self._schemas = reducer.possible(demands)

    @classmethod
    def of_record(cls, schema: Any = True) -> "FieldType":
        """Without a schema, nothing is known about any field."""
        return cls(Reducer(schema), [Placed(schema)])

    @cached_property
    def type(self) -> str | None:
        stated = [schema.get("type") for schema, _ in self._schemas]
        names = [name for each in stated for name in (each if isinstance(each, list) else [each])]
        return next((name for name in _TYPES if name in names), None)

    @property
    def format(self) -> str | None:
        return next((str(schema["format"]) for schema, _ in self._schemas if schema.get("format")), None)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for schema, _ in self._schemas for name in schema.get("properties", ())))

    @property
    def constants(self) -> list[Any]:
        """Values that an alternative fixes. GeoTypeID is a reference in all of its alternatives but one."""
        return [schema["const"] for schema, _ in self._schemas if "const" in schema]

    @property
    def required(self) -> list[str]:
        """The members that each alternative demands."""
        whole = self._reducer.split(self._demands)[0]
        return [name for schema, _ in whole if isinstance(schema, dict) for name in schema.get("required", ())]

    @property
    def is_reference(self) -> bool:
        return bool(self._relationships)

    @property
    def target(self) -> str | None:
        """Such as `master-data--Well`, if the field can refer to only one type."""
        targets = {(str(each.get("GroupType", "")), str(each.get("EntityType", ""))) for each in self._relationships}
        return "--".join(only) if len(targets) == 1 and all(only := targets.pop()) else None

    def member(self, name: str, siblings: Collection[str] = ()) -> "FieldType":
        """If alternatives disagree on a reference's target, those that know the most `siblings` decide."""
        declaring = [
            (sum(each in properties for each in siblings), Placed(properties[name], home))
            for schema, home in self._schemas
            if name in (properties := schema.get("properties", {}))
        ]
        found = FieldType(self._reducer, [demand for _, demand in declaring] or self._below("additionalProperties"))
        if len(declaring) < 2 or not found.is_reference:
            return found
        most = max(known for known, _ in declaring)
        return FieldType(self._reducer, [demand for known, demand in declaring if known == most])

    def item(self) -> "FieldType":
        return FieldType(self._reducer, self._below("items"))

    def _below(self, keyword: str) -> list[Placed]:
        return [Placed(schema[keyword], home) for schema, home in self._schemas if type(schema.get(keyword)) is dict]

    @cached_property
    def _relationships(self) -> list[dict[str, Any]]:
        stated = [schema.get(_RELATIONSHIP) for schema, _ in self._demands if isinstance(schema, dict)]
        # An empty list marks a reference to any type.
        listed = [each for some in stated if isinstance(some, list) for each in some or [{}]]
        return [each for each in listed if isinstance(each, dict)]
