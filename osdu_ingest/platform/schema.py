"""The Schema service."""

from typing import Any
from urllib.parse import urlencode

import msgspec

from osdu_ingest.errors import Refusal, TransientError
from osdu_ingest.platform.client import Client, Operation
from osdu_ingest.platform.concurrency import ConcurrencyLimit
from osdu_ingest.schemas.source import MAX_CONCURRENT_FETCHES, SchemaInfo


class _Listing(msgspec.Struct, rename="camel"):
    schema_infos: list[SchemaInfo]


class SchemaService:
    """Fetches schemas from the platform."""

    def __init__(self, client: Client) -> None:
        self._client = client
        limit = ConcurrencyLimit(MAX_CONCURRENT_FETCHES)
        self._get, self._list = Operation("schema", "get", "GET", limit), Operation("schema", "list", "GET", limit)
        self._families: dict[str, list[str]] = {}

    def fetch(self, kind: str) -> dict[str, Any] | None:
        return self._client.retries.run("schema", lambda: self._attempt_fetch(kind))

    def versions(self, kind: str) -> list[str]:
        family = kind.rpartition(":")[0]
        if family not in self._families:
            query = urlencode(dict(zip(("authority", "source", "entityType"), family.split(":"), strict=True)))
            try:
                listed = self._client.call(self._list, f"/schema?{query}", _Listing).schema_infos
            except Refusal as refusal:
                if refusal.status == 404:
                    raise  # no Schema service is at this address, which must not make every kind unknown
                listed = []  # some roles may fetch schemas but not list them
            self._families[family] = [info.schema_identity.id for info in listed]
        return self._families[family]

    def _attempt_fetch(self, kind: str) -> dict[str, Any] | None:
        try:
            return self._client.attempt(self._get, f"/schema/{kind}", dict[str, Any], None, 0)
        except Refusal as refusal:
            if refusal.status != 404 or not refusal.from_service:
                raise
        # Azure answers 404 for any failed read, and an outage must not pass for an unknown kind.
        if kind in self.versions(kind):
            raise TransientError(f"Schema lists {kind} but did not return it.")
        return None
