"""Fetches each kind's schema once, in the background while reading goes on, and keeps its validator."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from typing import Any, NamedTuple

from osdu_ingest.common.threads import Pool
from osdu_ingest.errors import UnusableSchema
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.records.references import Record
from osdu_ingest.schemas.field_types import FieldType
from osdu_ingest.schemas.nulls import without_refused_nulls
from osdu_ingest.schemas.source import SchemaSource
from osdu_ingest.schemas.validator import Validator
from osdu_ingest.schemas.value_check import SharedChecks
from osdu_ingest.state.meter import Meter, Step


class Verdict(NamedTuple):
    """What a schema has to say about the record with this number."""

    number: int
    findings: list[Finding]
    warnings: list[Finding]
    without_nulls: Record | None = None  # the record less the nulls that the schema refuses, if there are any


class Catalog:
    """The validators of one load, by kind."""

    def __init__(self, source: SchemaSource, pool: Pool, meter: Meter) -> None:
        self._source, self._pool, self._meter = source, pool, meter
        self._fetches: dict[str, Future[dict[str, Any] | Finding]] = {}
        self._validators: dict[str, Validator | Finding] = {}
        self._shared = SharedChecks()

    def request(self, kind: str) -> None:
        if kind not in self._fetches and kind not in self._validators:
            self._fetches[kind] = self._pool.submit(schema_or_finding, self._source, kind)

    def has_arrived(self, kind: str) -> bool:
        """Whether the verdicts on a requested kind need no waiting."""
        return kind not in self._fetches or self._fetches[kind].done()

    def field_types(self, kind: str) -> FieldType:
        """Waits for the schema. Without one, no field has a type. Raises PlatformError or UnusableSchema."""
        self.request(kind)
        validator = self._validator(kind)
        return FieldType.of_record(True if isinstance(validator, Finding) else validator.schema)

    def verdicts(self, kind: str, records: Iterable[tuple[int, Record]]) -> Iterator[Verdict]:
        """A verdict for each record that needs attention. Call `request` first. Raises PlatformError."""
        validator = self._validator(kind)
        if isinstance(validator, Finding):
            yield from (Verdict(number, [validator], []) for number, _ in records)
            return
        for number, record in records:
            try:
                kept = record
                if findings := validator.findings(record):
                    kept, findings = without_refused_nulls(validator, record, findings)
                if (warnings := validator.warnings(kept, findings)) or findings or kept is not record:
                    yield Verdict(number, findings, warnings, None if kept is record else kept)
            except UnusableSchema as error:
                yield Verdict(number, [unusable(kind, error)], [])

    def _validator(self, kind: str) -> Validator | Finding:
        if kind not in self._validators:
            try:
                with self._meter.step(Step.WAIT_FOR_SCHEMA):
                    schema = self._fetches.pop(kind).result()
                self._validators[kind] = schema if isinstance(schema, Finding) else Validator(schema, self._shared)
            except UnusableSchema as error:
                self._validators[kind] = unusable(kind, error)
        return self._validators[kind]


def schema_or_finding(source: SchemaSource, kind: str) -> dict[str, Any] | Finding:
    schema = source.fetch(kind)
    if schema is not None:
        return schema
    versions = sorted(known.rpartition(":")[2] for known in source.versions(kind))
    hint = f"These versions exist: {', '.join(versions)}." if versions else None
    return Finding(Code.UNKNOWN_KIND, "/kind", f"There is no schema for {kind}.", kind, hint)


def unusable(kind: str, error: UnusableSchema) -> Finding:
    return Finding(Code.UNUSABLE_SCHEMA, "/kind", f"The schema of {kind} cannot be used: {error}.", kind)
