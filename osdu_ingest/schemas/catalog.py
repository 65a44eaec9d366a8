"""One fetch and one validator per kind, fetched in the background while reading goes on."""

from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

from osdu_ingest.errors import UnusableSchema
from osdu_ingest.findings import Code, Finding
from osdu_ingest.meter import Meter, Step
from osdu_ingest.references import Record
from osdu_ingest.schemas.check import SharedChecks
from osdu_ingest.schemas.source import SchemaSource
from osdu_ingest.schemas.validator import Validator
from osdu_ingest.threads import Pool


class Catalog:
    def __init__(self, source: SchemaSource, pool: Pool, meter: Meter) -> None:
        self._source, self._pool, self._meter = source, pool, meter
        self._fetches: dict[str, Future[dict[str, Any] | Finding]] = {}
        self._validators: dict[str, Validator | Finding] = {}
        self._shared = SharedChecks()

    def request(self, kind: str) -> None:
        if kind not in self._fetches and kind not in self._validators:
            self._fetches[kind] = self._pool.submit(self._fetch, kind)

    def findings(self, kind: str, records: Sequence[Record]) -> list[list[Finding]]:
        """Each record's findings, for a kind that was requested. Raises PlatformError."""
        validator = self._validator(kind)
        if isinstance(validator, Finding):
            return [[validator]] * len(records)
        found = []
        for record in records:
            try:
                found.append(validator.findings(record))
            except UnusableSchema as error:
                found.append([_unusable(kind, error)])
        return found

    def _validator(self, kind: str) -> Validator | Finding:
        if kind not in self._validators:
            try:
                with self._meter.step(Step.WAIT_FOR_SCHEMA):
                    schema = self._fetches.pop(kind).result()
                self._validators[kind] = schema if isinstance(schema, Finding) else Validator(schema, self._shared)
            except UnusableSchema as error:
                self._validators[kind] = _unusable(kind, error)
        return self._validators[kind]

    def _fetch(self, kind: str) -> dict[str, Any] | Finding:
        schema = self._source.fetch(kind)
        if schema is not None:
            return schema
        versions = sorted(known.rpartition(":")[2] for known in self._source.versions(kind))
        hint = f"These versions exist: {', '.join(versions)}." if versions else None
        return Finding(Code.UNKNOWN_KIND, "/kind", f"There is no schema for {kind}.", kind, hint)


def _unusable(kind: str, error: UnusableSchema) -> Finding:
    return Finding(Code.UNUSABLE_SCHEMA, "/kind", f"The schema of {kind} cannot be used: {error}.", kind)
