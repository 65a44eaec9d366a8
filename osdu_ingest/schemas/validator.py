"""Checks records against one kind's schema.

A load may have hundreds of kinds with few records each, so compiling their whole schemas would take longer than it
saves. But records use few of the properties, and kinds share most of them. So the record and its `data` are checked
property by property. Each property is compiled on first use, and once for all kinds.
"""

from functools import cached_property
from typing import Any

from osdu_ingest.common.json_text import pointer
from osdu_ingest.errors import UnusableSchema
from osdu_ingest.records.findings import Finding
from osdu_ingest.records.limits import MAX_FINDINGS_PER_RECORD
from osdu_ingest.records.references import Record
from osdu_ingest.schemas.fields import Fields
from osdu_ingest.schemas.rules import Placed, Reducer
from osdu_ingest.schemas.value_check import Accept, Check, SharedChecks, Steps

Shape = tuple[list[Finding], list[tuple[str, Accept]]]  # what an object's keys alone decide: faults, and checks to run

_MOST_SHAPES_REMEMBERED = 1000
_RULES_ON_KEYS_ALONE = frozenset({"type", "required", "minProperties", "maxProperties", "definitions"})


class Validator:
    """Finds what one kind's schema objects to in a record."""

    def __init__(self, schema: Any, shared: SharedChecks) -> None:
        self.schema, self._shared = schema, shared
        self._sound: dict[str, Any] = {}

    def findings(self, record: Record, most: int | None = MAX_FINDINGS_PER_RECORD) -> list[Finding]:
        """The findings, up to `most` for each property. Raises UnusableSchema."""
        found: list[Finding] = []
        try:
            self._record.check(record, found, most)
            if "data" in record:
                self._data.check(record["data"], found, most)
            # Neighbouring records nearly always share these values, whose patterns are costly.
            for name in ("kind", "acl", "legal"):
                if name in record and (name not in self._sound or record[name] != self._sound[name]):
                    found += self._repeated_findings(name, record[name])
        except Exception as error:
            raise _as_unusable(error) from None
        return found

    def warnings(self, record: Record, findings: list[Finding]) -> list[Finding]:
        """The unknown fields, except those that the record's findings already name. Raises UnusableSchema."""
        found: dict[Any, Finding] = {}
        try:
            self._fields.collect(record.get("data"), found)
        except Exception as error:
            raise _as_unusable(error) from None
        if not found or len(findings) >= MAX_FINDINGS_PER_RECORD:  # findings left out may name any of them
            return []
        faulty = {finding.path for finding in findings}
        return [warning for warning in found.values() if warning.path not in faulty]

    def _repeated_findings(self, name: str, block: Any) -> list[Finding]:
        check = self._record.member(name)
        found = check.findings(block, (name,))
        # == cannot tell true from 1, so only a block of nothing but text may stand for its equals.
        members = block.values() if type(block) is dict else [block]
        if not found and all(type(item) is str for items in members for item in _listed(items)):
            self._sound[name] = block
        return found

    @cached_property
    def _record(self) -> "_Object":
        return _Object(Reducer(self.schema), [Placed(self.schema)], (), self._shared, ("data", "kind", "acl", "legal"))

    @cached_property
    def _data(self) -> "_Object":
        return _Object(Reducer(self.schema), self._record.demands.get("data", []), ("data",), self._shared)

    @cached_property
    def _fields(self) -> Fields:
        reducer = Reducer(self.schema)
        demands = [
            Placed(schema["properties"]["data"], home)
            for schema, home in reducer.possible([Placed(self.schema)])
            if "data" in schema.get("properties", ())
        ]
        return Fields(reducer, self._shared.patterns, demands, ("data",))


class _Object:
    def __init__(
        self, reducer: Reducer, demands: list[Placed], steps: Steps, shared: SharedChecks, skipped: Steps = ()
    ) -> None:
        self._reducer, self._steps, self._shared, self._skipped = reducer, steps, shared, skipped
        whole, self.demands = reducer.split(demands)
        self._whole = shared.of(reducer.rules(whole))
        self._keys_decide = all(map(_judges_keys_alone, self._whole.schema.get("allOf", [self._whole.schema])))
        self._members: dict[str, Check] = {}
        self._shapes: dict[Steps, Shape] = {}

    def member(self, name: str) -> Check:
        if name not in self._members:
            self._members[name] = self._shared.of(self._reducer.rules(self.demands.get(name, ())))
        return self._members[name]

    def check(self, value: Any, found: list[Finding], most: int | None) -> None:
        if type(value) is not dict:
            found += self._whole.findings(value, self._steps, most)
            return
        faults, members = self._shapes.get(tuple(value)) or self._learn_shape(value)
        if faults or not self._keys_decide:
            found += faults[:most] or self._whole.findings(value, self._steps, most)
        for name, accept in members:
            try:
                accept(value[name])
            except Exception:  # this repeats Check.findings to save a call for every property of every record
                found += self._members[name].explain(value[name], (*self._steps, name), most)

    def _learn_shape(self, value: dict[str, Any]) -> Shape:
        names = [name for name in value if name in self.demands and name not in self._skipped]
        faults = self._whole.findings(value, self._steps, None) if self._keys_decide else []
        shape = faults, [(name, self.member(name).accept) for name in names]
        # A finding on the object itself quotes its values, which the next one of this shape does not share.
        if len(self._shapes) < _MOST_SHAPES_REMEMBERED and all(fault.path != pointer(*self._steps) for fault in faults):
            self._shapes[tuple(value)] = shape
        return shape


def _as_unusable(error: Exception) -> UnusableSchema:
    # A malformed schema can make jsonschema, or us, raise anything at all.
    if isinstance(error, UnusableSchema):
        return error
    return UnusableSchema(f"it is not a valid JSON Schema ({type(error).__name__})")


def _judges_keys_alone(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return True
    closed_or_open = isinstance(schema.get("additionalProperties", True), bool)
    return closed_or_open and schema.keys() - {"additionalProperties", "properties"} <= _RULES_ON_KEYS_ALONE


def _listed(value: Any) -> list[Any]:
    return value if type(value) is list else [value]
