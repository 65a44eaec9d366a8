"""Whether two copies of a record are the same, allowing for what Storage adds and normalises."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from osdu_ingest.common.json_text import encode_sorted, pointer
from osdu_ingest.records.references import Record

ABSENT = object()
_UNORDERED = {
    "acl": ("owners", "viewers"),
    "legal": ("legaltags", "otherRelevantDataCountries"),
    "ancestry": ("parents",),
}


class Difference(NamedTuple):
    """A place at which two records differ, with the value of each there, or ABSENT."""

    path: str
    one: Any
    other: Any


def differences(one: Record, other: Record) -> Iterator[Difference]:
    """`version`, `legal.status` and the audit fields play no part."""
    if one.get("kind") != other.get("kind"):
        yield Difference("/kind", one.get("kind"), other.get("kind"))
    for block, keys in _UNORDERED.items():
        first, second = one.get(block) or {}, other.get(block) or {}
        for key in keys:
            if first.get(key) != second.get(key) and set(first.get(key) or ()) != set(second.get(key) or ()):
                yield Difference(pointer(block, key), first.get(key) or ABSENT, second.get(key) or ABSENT)
    for block, empty in ("tags", {}), ("meta", []), ("data", {}):
        first, second = one.get(block) or empty, other.get(block) or empty
        # Comparing text is quick and, unlike ==, tells true from 1.
        if (first or second) and encode_sorted(first) != encode_sorted(second):
            if block == "meta":  # Storage's batch read leaves out its null-valued keys
                first, second = _without_null_keys(first), _without_null_keys(second)
            yield from _value_differences(first, second, pointer(block))


def _without_null_keys(value: Any) -> Any:
    if type(value) is dict:
        return {key: _without_null_keys(member) for key, member in value.items() if member is not None}
    return [_without_null_keys(member) for member in value] if type(value) is list else value


def _value_differences(one: Any, other: Any, path: str) -> Iterator[Difference]:
    if type(one) is dict and type(other) is dict:
        for key in one | other:
            first, second = one.get(key, ABSENT), other.get(key, ABSENT)
            if type(first) is not str or first != second:  # most values are equal text, which needs no path
                yield from _value_differences(first, second, path + pointer(key))
    elif type(one) is list and type(other) is list and len(one) == len(other):
        for position, (first, second) in enumerate(zip(one, other, strict=True)):
            yield from _value_differences(first, second, f"{path}/{position}")
    # JSON has one type of number, and the Workflow service turns 1.0 into 1.
    elif one != other or (type(one) is bool) != (type(other) is bool):
        yield Difference(path, one, other)
