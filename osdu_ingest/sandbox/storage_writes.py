"""Storage's PUT /records."""

import uuid
from collections.abc import Callable
from functools import partial

import msgspec

from osdu_ingest.sandbox.calls import CallLog
from osdu_ingest.sandbox.json_values import without_nulls
from osdu_ingest.sandbox.messages import (
    Refusal,
    Reply,
    Request,
    Route,
    access_denied,
    error_reply,
    json_reply,
    reply_of,
)
from osdu_ingest.sandbox.record_rules import SentRecord, check_records
from osdu_ingest.sandbox.settings import Settings
from osdu_ingest.sandbox.storage_reads import BASE
from osdu_ingest.sandbox.store import Entry, Record, Store
from osdu_ingest.sandbox.write_checks import check_against_platform, distinct, stored_parent, unknown_parent
from osdu_ingest.sandbox.write_timing import FAILURES_AFTER_STORING, WriteTiming


class StorageWrites:
    """Checks the records of a write, and stores them."""

    def __init__(self, settings: Settings, store: Store, timing: WriteTiming, log: CallLog) -> None:
        self._settings = settings
        self._store = store
        self._timing = timing
        self._log = log
        self.routes = [
            Route(
                "storage.write",
                "PUT",
                f"{BASE}/records",
                partial(self._timing.in_a_slot, self._put),
                _sent_ids,
                meaningless_faults=partial(meaningless_faults, _sent),
            )
        ]

    async def write_for_service(self, sent: list[SentRecord], request: Request) -> Reply:
        """The PUT that another service makes on the caller's behalf."""
        if "storage" in self._settings.missing_roles or not self._settings.can_write:
            return access_denied().reply
        return await reply_of(partial(self._timing.in_a_slot, partial(self._write, sent)), request)

    async def _put(self, request: Request) -> Reply:
        if not self._settings.can_write:
            raise access_denied()
        return await self._write(_sent(request), request, request.query.get("skipdupes", "").lower() == "true")

    async def _write(self, sent: list[SentRecord], request: Request, skip_duplicates: bool = False) -> Reply:
        check_records(sent, self._settings.partition)
        if request.fault == "parent-not-yet":
            raise unknown_parent(distinct(record.parents for record in sent)[0])
        check_against_platform(sent, self._settings, self._store)
        records = [self._as_stored(record) for record in sent]
        skipped = []
        if skip_duplicates:
            skipped = [record["id"] for record in records if self._is_duplicate(record)]
            records = [record for record in records if record["id"] not in skipped]
        records = records[: max(1, request.spared("partial-write", len(records)))]

        request.charged_records = len(sent)
        await self._timing.wait_until_visible(request)
        entries = self._commit(records, request)
        if request.fault in FAILURES_AFTER_STORING:
            return error_reply(500, "Error during record ingestion", "An unexpected error on writing the record")
        ids = [entry.id for entry in entries]
        versions = [f"{entry.id}:{entry.version}" for entry in entries]
        written = {"recordIds": ids or None, "recordIdVersions": versions or None}
        return json_reply({"recordCount": len(sent), "skippedRecordIds": skipped, **written}, 201)

    def _commit(self, records: list[Record], request: Request) -> list[Entry]:
        entries = self._store.write(records, request.user)
        if ids := [entry.id for entry in entries]:
            self._log.stored(ids)
            if damaged := self._settings.damaged_ids:
                self._settings.damaged_ids = set(damaged).difference(ids)
        self._timing.publish(entries, request)
        return entries

    def _as_stored(self, sent: SentRecord) -> Record:
        assert sent.kind and sent.acl
        tags, countries = [sent.legal_tags], [sent.countries]
        for parent in sent.parents:
            inherited = self._store.record(stored_parent(parent, self._store)).get("legal", {})
            tags.append(inherited.get("legaltags", []))
            countries.append(inherited.get("otherRelevantDataCountries", []))
        record: Record = {
            "id": sent.id or f"{self._settings.partition}:{sent.kind.split(':')[2]}:{uuid.uuid4().hex}",
            "kind": sent.kind,
            "acl": {"viewers": sent.acl.viewers, "owners": sent.acl.owners},
            "legal": {
                "legaltags": distinct(tags),
                "otherRelevantDataCountries": distinct(countries),
                "status": "compliant",
            },
            "data": sent.data,
        }
        if sent.meta is not None:
            record["meta"] = sent.meta
        if sent.ancestry is not None:
            record["ancestry"] = {"parents": sent.parents}
        if sent.tags is not None:
            record["tags"] = {name: _as_text(value) for name, value in sent.tags.items() if value is not None}
        return record

    def _is_duplicate(self, record: Record) -> bool:
        """As in Storage, neither the kind nor a deletion counts as a difference."""
        entry = self._store.latest(record["id"])
        return entry is not None and _fingerprint(self._store.record(entry)) == _fingerprint(record)


def _sent(request: Request) -> list[SentRecord]:
    return request.parse(list[SentRecord])


def _sent_ids(request: Request) -> list[str]:
    return [record.id or "" for record in _sent(request)]


def meaningless_faults(records_in: Callable[[Request], list[SentRecord]], request: Request) -> list[str]:
    try:
        sent = records_in(request)
    except Refusal:
        sent = []
    needs = {"too-large": len(sent) > 1, "parent-not-yet": any(record.parents for record in sent)}
    return [kind for kind, is_met in needs.items() if not is_met]


def _as_text(value: str | float) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _fingerprint(record: Record) -> list[object]:
    serialised = [msgspec.json.encode(without_nulls(record.get(block))) for block in ("data", "meta")]
    return [*serialised, *(record.get(block) for block in ("acl", "legal", "tags", "ancestry"))]
