"""Finds the fields of a record's data that its schema does not know."""

from difflib import get_close_matches
from functools import cached_property
from typing import Any

from osdu_ingest.common.json_text import excerpt, pointer
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.schemas.patterns import Patterns, SlowMatch
from osdu_ingest.schemas.rules import Placed, Reducer

Positions = tuple[int, ...]  # in each list on the way to a value
Shape = tuple[list[str], list[tuple[str, "Fields"]]]  # an object's unknown keys, and the keys to look into

_FREE_FORM = "ExtensionProperties"
_OTHER_KEYS = frozenset({"additionalProperties", "patternProperties"})
_SCALAR_TYPES = ("string", "number", "integer", "boolean")
_MOST_REMEMBERED = 1000
_LONGEST_NAME = 120


class Fields:
    """What a schema knows at one place, in any of its alternatives. Deeper places are learnt when data has them."""

    def __init__(self, reducer: Reducer, patterns: Patterns, demands: list[Placed], steps: tuple[str | None, ...]):
        """None in `steps` stands for any position in a list."""
        self._reducer, self._patterns, self._steps = reducer, patterns, steps
        self._schemas = reducer.possible(demands)
        self._declaring = [(schema["properties"], home) for schema, home in self._schemas if schema.get("properties")]
        self._covering = [each for each in self._schemas if not _OTHER_KEYS.isdisjoint(each.schema)]
        self._members: dict[str, Fields | bool] = {_FREE_FORM: False}
        self._shapes: dict[tuple[str, ...], Shape] = {}
        self._hints: dict[str, str | None] = {}
        self._warnings: dict[tuple[str, Positions], Finding] = {}

    def collect(self, value: Any, found: dict[tuple["Fields", str], Finding], positions: Positions = ()) -> None:
        """Add a warning for each unknown field. Of the items of a list, only the first that has it gets one."""
        if type(value) is dict:
            unknown, members = self._shapes.get(tuple(value)) or self._learn_shape(value)
            for name in unknown:
                if (self, name) not in found:
                    found[self, name] = self._warnings.get((name, positions)) or self._warning(name, positions)
            for name, member in members:
                member.collect(value[name], found, positions)
        elif type(value) is list and (items := self._items):
            shapes = items._shapes
            for position, item in enumerate(value):
                # Long lists mostly hold flat, sound objects, which need no call.
                if type(item) is not dict or shapes.get(tuple(item)) != ([], []):
                    items.collect(item, found, (*positions, position))

    @cached_property
    def _items(self) -> "Fields | None":
        demands = [
            Placed(rule, home)
            for schema, home in self._schemas
            for rules in (schema.get("items", []), schema.get("additionalItems", []))
            for rule in (rules if isinstance(rules, list) else [rules])
        ]
        return self._below(demands, None)

    def _learn_shape(self, value: dict[str, Any]) -> Shape:
        shape: Shape = [], []
        for name in value:
            member = self._members[name] if name in self._members else self._learn_member(name)
            if isinstance(member, Fields):
                shape[1].append((name, member))
            elif member:
                shape[0].append(name)
        if len(self._shapes) < _MOST_REMEMBERED:
            self._shapes[tuple(value)] = shape
        return shape

    def _learn_member(self, name: str) -> "Fields | bool":
        """What is known below the key, or else whether the key is unknown."""
        demands = self._demands(name)
        member = (self._below(demands, name) or False) if demands else self._is_stray(name)
        if len(self._members) < _MOST_REMEMBERED:
            self._members[name] = member
        return member

    def _is_stray(self, name: str) -> bool:
        if not self._declaring or any(name in schema.get("required", ()) for schema, _ in self._schemas):
            return False
        # JSON has no comments, so people write keys such as "_note" or, in OSDU's own reference values,
        # "(COMPANY: insert comment)". These get no warning unless they resemble a known field.
        return name[:1].isalnum() or self._hint(name) is not None

    def _demands(self, name: str) -> list[Placed]:
        demands = [Placed(properties[name], home) for properties, home in self._declaring if name in properties]
        for schema, home in self._covering:
            rules = [rule for key, rule in schema.get("patternProperties", {}).items() if self._covers(key, name)]
            others = schema.get("additionalProperties", False)
            if not rules and others is not False and name not in schema.get("properties", ()):
                rules = [others]
            demands += [Placed(rule, home) for rule in rules]
        return demands

    def _covers(self, pattern: str, name: str) -> bool:
        try:
            return bool(self._patterns[pattern](name))
        except SlowMatch:
            return True  # validation reports it

    def _below(self, demands: list[Placed], step: str | None) -> "Fields | None":
        if all(not isinstance(rule, dict) or rule.get("type") in _SCALAR_TYPES for rule, _ in demands):
            return None
        return Fields(self._reducer, self._patterns, demands, (*self._steps, step))

    def _warning(self, name: str, positions: Positions) -> Finding:
        numbers = iter(positions)
        path = pointer(*(next(numbers) if step is None else step for step in self._steps), name)
        subject = pointer(*("*" if step is None else step for step in self._steps), name[:_LONGEST_NAME])
        message = f"The schema does not know the field {excerpt(name)}."
        warning = Finding(Code.UNKNOWN_FIELD, path, message, subject, self._hint(name))
        if len(self._warnings) < _MOST_REMEMBERED:
            self._warnings[name, positions] = warning
        return warning

    def _hint(self, name: str) -> str | None:
        # Comparing names is slow, and a thousand different unknown names are not typing mistakes.
        if name not in self._hints and len(self._hints) < _MOST_REMEMBERED and len(name) <= _LONGEST_NAME:
            known = {each.lower(): each for properties, _ in self._declaring for each in properties}
            nearest = get_close_matches(name.lower(), known, n=1, cutoff=0.75)
            self._hints[name] = f"Did you mean {known[nearest[0]]}?" if nearest else None
        return self._hints.get(name)
