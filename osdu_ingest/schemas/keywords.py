"""Replacements for those keywords of jsonschema whose time can grow faster than the value."""

from collections.abc import Hashable, Iterator
from typing import Any

from jsonschema import Draft7Validator, ValidationError, validators

from osdu_ingest.schemas.patterns import Patterns

Errors = Iterator[ValidationError]


class Keywords:
    """The keywords of one load. Their errors have no message, since findings are worded from the other fields."""

    def __init__(self, patterns: Patterns) -> None:
        self.patterns = patterns
        self._choices: dict[int, frozenset[Hashable]] = {}  # by the identity of an enum, which its check keeps alive
        replaced = {
            "additionalProperties": self._additional_properties,
            "enum": self._enum,
            "pattern": self._pattern,
            "patternProperties": self._pattern_properties,
            "uniqueItems": _unique_items,
        }
        self.validator_class = validators.extend(Draft7Validator, replaced)  # type: ignore[no-untyped-call]

    def unlisted(self, value: dict[str, Any], schema: Any) -> list[str]:
        listed = schema.get("properties", {})
        searches = [self.patterns[pattern] for pattern in schema.get("patternProperties", ())]
        return [key for key in value if key not in listed and not any(search(key) for search in searches)]

    def _additional_properties(self, validator: Any, rule: Any, value: Any, schema: Any) -> Errors:
        keys = self.unlisted(value, schema) if isinstance(value, dict) else []
        if rule is not False:
            for key in keys:
                yield from validator.descend(value[key], rule, path=key)
        elif keys:
            yield ValidationError("")

    def _enum(self, _: Any, choices: list[Any], value: Any, __: Any) -> Errors:
        if id(choices) not in self._choices:
            self._choices[id(choices)] = frozenset(map(_comparable, choices))
        if _comparable(value) not in self._choices[id(choices)]:
            yield ValidationError("")

    def _pattern(self, _: Any, pattern: str, value: Any, __: Any) -> Errors:
        if isinstance(value, str) and not self.patterns[pattern](value):
            yield ValidationError("")

    def _pattern_properties(self, validator: Any, rules: dict[str, Any], value: Any, _: Any) -> Errors:
        for pattern, rule in rules.items():
            for key in filter(self.patterns[pattern], value if isinstance(value, dict) else ()):
                yield from validator.descend(value[key], rule, path=key, schema_path=pattern)


def _unique_items(_: Any, demanded: bool, value: Any, __: Any) -> Errors:
    if demanded and isinstance(value, list) and len(set(map(_comparable, value))) < len(value):
        yield ValidationError("")


def _comparable(value: Any) -> Hashable:
    """Equal for values that JSON Schema holds equal: 1 and 1.0, but not 1 and true."""
    if isinstance(value, dict):
        return frozenset(zip(value, map(_comparable, value.values()), strict=True))
    if isinstance(value, list):
        return tuple(map(_comparable, value))
    return (bool, value) if isinstance(value, bool) else value
