"""Storage's PUT /records and soft deletes."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any

import msgspec

from osdu_ingest.sandbox.calls import CallLog
from osdu_ingest.sandbox.legal import COUNTRIES, is_valid_tag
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
from osdu_ingest.sandbox.search_index import SearchIndex
from osdu_ingest.sandbox.settings import Settings
from osdu_ingest.sandbox.storage_reads import BASE, not_found
from osdu_ingest.sandbox.store import Entry, Record, Store
from osdu_ingest.sandbox.write_slots import WriteSlots

# Late enough to expose a client that does not wait for the reply, and early enough for the commit to fit in.
_VISIBLE_AFTER_SHARE = 0.9
_MOST_IDS_TO_DELETE = 500
_FAILURES_AFTER_STORING = ("partial-write", "not-indexed")


class StorageWrites:
    """Checks and stores writes, a limited number at a time."""

    def __init__(self, settings: Settings, store: Store, index: SearchIndex, log: CallLog) -> None:
        self._settings = settings
        self._store = store
        self._index = index
        self._log = log
        self.slots = WriteSlots(settings, log)
        self.in_progress = 0
        self.routes = [
            Route(
                "storage.write",
                "PUT",
                f"{BASE}/records",
                partial(self._in_a_slot, self._put),
                _sent_ids,
                meaningless_faults=partial(meaningless_faults, _sent),
            ),
            Route(
                "storage.delete",
                "POST",
                f"{BASE}/records/(?P<id>[^/]+)(?::|%3A)delete",
                partial(self._in_a_slot, self._delete_one),
                _ids_to_delete,
                meaningless_faults=_meaningless_delete_faults,
            ),
            Route(
                "storage.delete",
                "POST",
                f"{BASE}/records/delete",
                partial(self._in_a_slot, self._delete_many),
                _ids_to_delete,
                meaningless_faults=_meaningless_delete_faults,
            ),
        ]

    def soft_delete(self, entry: Entry) -> None:
        self._index.delay(self._store.delete([entry]))

    async def write_for_service(self, sent: list[SentRecord], request: Request) -> Reply:
        """The PUT that another service makes on the caller's behalf."""
        if "storage" in self._settings.missing_roles or not self._settings.can_write:
            return access_denied().reply
        return await reply_of(partial(self._in_a_slot, partial(self._write, sent)), request)

    async def _delete_one(self, request: Request) -> Reply:
        entry = self._store.live(request.arguments["id"])
        if entry is None:
            raise not_found(request.arguments["id"])
        if not self._settings.can_write or not self._settings.in_any_group(entry.owners):
            raise access_denied()
        request.charged_records = 1
        await self._delete([entry.id], request)
        return Reply(204)

    async def _delete_many(self, request: Request) -> Reply:
        if not self._settings.can_write:
            raise access_denied()
        ids = _ids_to_delete(request)
        if not 1 <= len(ids) <= _MOST_IDS_TO_DELETE:
            raise Refusal(400, "Validation error.", f"Give from 1 to {_MOST_IDS_TO_DELETE} record ids")
        left = {}
        for record_id in ids:
            if record_id.partition(":")[0].lower() != self._settings.partition.lower():
                raise Refusal(400, "Invalid record id", f"The record '{record_id}' does not belong to this partition")
            if (entry := self._store.latest(record_id)) is None:
                left[record_id] = f"Record with id '{record_id}' not found"
            elif not self._settings.in_any_group(entry.owners):
                left[record_id] = f"The user is not authorized to perform delete record with id {record_id}"
        request.charged_records = len(ids)
        await self._delete([each for each in dict.fromkeys(ids) if each not in left], request)
        faults = [{"notDeletedRecordId": record_id, "message": message} for record_id, message in left.items()]
        return json_reply(faults, 207) if faults else Reply(204)

    async def _delete(self, ids: list[str], request: Request) -> None:
        """Search is also told of a record that was deleted already, which is what makes repeating a cure."""
        ids = ids[: max(1, request.spared("partial-write", len(ids)))]
        await self._wait_until_visible(request)
        self._publish(self._store.delete(list(filter(None, map(self._store.latest, ids)))), request)
        if request.fault in _FAILURES_AFTER_STORING:
            raise Refusal(500, "Error deleting records", "An unexpected error on deleting the records")

    async def _in_a_slot(self, handle: Callable[[Request], Awaitable[Reply]], request: Request) -> Reply:
        self.in_progress += 1
        try:
            async with self.slots.held_by(request):
                reply = await reply_of(handle, request)
                if request.fault != "late-write":
                    await request.last(self._service_seconds(request))
                return reply
        finally:
            if not request.stored:
                self.in_progress -= 1

    def _service_seconds(self, request: Request) -> float:
        return self._settings.modelled_seconds("storage.write", request.charged_records) * request.noise

    async def _put(self, request: Request) -> Reply:
        if not self._settings.can_write:
            raise access_denied()
        return await self._write(_sent(request), request, request.query.get("skipdupes", "").lower() == "true")

    async def _write(self, sent: list[SentRecord], request: Request, skip_duplicates: bool = False) -> Reply:
        check_records(sent, self._settings.partition)
        if request.fault == "parent-not-yet":
            raise _unknown_parent(_distinct(record.parents for record in sent)[0])
        self._check_against_platform(sent)
        records = [self._as_stored(record) for record in sent]
        skipped = []
        if skip_duplicates:
            skipped = [record["id"] for record in records if self._is_duplicate(record)]
            records = [record for record in records if record["id"] not in skipped]
        records = records[: max(1, request.spared("partial-write", len(records)))]

        request.charged_records = len(sent)
        await self._wait_until_visible(request)
        entries = self._commit(records, request)
        if request.fault in _FAILURES_AFTER_STORING:
            return error_reply(500, "Error during record ingestion", "An unexpected error on writing the record")
        ids = [entry.id for entry in entries]
        versions = [f"{entry.id}:{entry.version}" for entry in entries]
        written = {"recordIds": ids or None, "recordIdVersions": versions or None}
        return json_reply({"recordCount": len(sent), "skippedRecordIds": skipped, **written}, 201)

    async def _wait_until_visible(self, request: Request) -> None:
        seconds = self._service_seconds(request)
        if request.started + seconds > request.dropped_at:
            await asyncio.Event().wait()  # until the gateway ends this write
        await request.last(request.hang_seconds if request.fault == "late-write" else seconds * _VISIBLE_AFTER_SHARE)

    def _commit(self, records: list[Record], request: Request) -> list[Entry]:
        entries = self._store.write(records, request.user)
        if ids := [entry.id for entry in entries]:
            self._log.stored(ids)
            if damaged := self._settings.damaged_ids:
                self._settings.damaged_ids = set(damaged).difference(ids)
        self._publish(entries, request)
        return entries

    def _publish(self, entries: list[Entry], request: Request) -> None:
        if request.fault in _FAILURES_AFTER_STORING:
            self._index.miss(entries)
        elif entries:
            self._index.delay(entries)
        request.stored = True
        self.in_progress -= 1

    def _check_against_platform(self, sent: list[SentRecord]) -> None:
        """The order is Storage's. The first failure refuses the whole request."""
        settings = self._settings
        groups = _distinct(record.groups for record in sent)
        domain = settings.acl_domain
        if domain and any(group.partition("@")[2].lower() != domain.lower() for group in groups):
            raise Refusal(400, "Invalid ACL", "Acl not match with tenant or domain")
        parents = [self._parent(parent) for parent in _distinct(record.parents for record in sent)]
        existing = [entry for record in sent if record.id and (entry := self._store.latest(record.id))]
        if not all(map(settings.in_any_group, {entry.readers for entry in existing + parents})):
            raise access_denied()
        for tag in _distinct(record.legal_tags for record in sent):
            if not is_valid_tag(tag, settings):
                raise Refusal(400, "Invalid legal tags", f"Invalid legal tags: {tag}")
        for country in _distinct(record.countries for record in sent):
            if country not in COUNTRIES:
                raise Refusal(400, "Invalid other relevant data countries", f"The country code '{country}' is invalid")
        if not all(map(settings.in_any_group, {entry.owners for entry in existing})):
            raise Refusal(403, "User Unauthorized", "User is not authorized to update records.")
        if any(record.id in settings.refuse_ids for record in sent):
            raise Refusal(400, "Bad request", "The request was refused by a policy")
        for group in groups:
            if not settings.in_any_group([group]):
                raise Refusal(400, "Error on writing record", f'Could not find group "{group}".')
        if any(record.id in settings.crash_ids for record in sent):
            raise Refusal(500, "Error writing record.", "The server could not process your request at the moment.")

    def _parent(self, reference: str) -> Entry:
        """The parent's latest entry, provided that the named version exists."""
        parent_id, _, version = reference.rpartition(":")
        entry = self._store.latest(parent_id)
        if entry is None:
            raise _unknown_parent(reference)
        if all(earlier.version != int(version) for earlier in self._store.history(parent_id)):
            message = f"The RecordMetadata version {version} for parent record '{parent_id}' was not found"
            raise Refusal(404, "RecordMetadata version not found", message)
        return entry

    def _as_stored(self, sent: SentRecord) -> Record:
        assert sent.kind and sent.acl
        tags, countries = [sent.legal_tags], [sent.countries]
        for parent in sent.parents:
            inherited = self._store.record(self._parent(parent)).get("legal", {})
            tags.append(inherited.get("legaltags", []))
            countries.append(inherited.get("otherRelevantDataCountries", []))
        record: Record = {
            "id": sent.id or f"{self._settings.partition}:{sent.kind.split(':')[2]}:{uuid.uuid4().hex}",
            "kind": sent.kind,
            "acl": {"viewers": sent.acl.viewers, "owners": sent.acl.owners},
            "legal": {
                "legaltags": _distinct(tags),
                "otherRelevantDataCountries": _distinct(countries),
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


def _ids_to_delete(request: Request) -> list[str]:
    return [request.arguments["id"]] if "id" in request.arguments else request.parse(list[str])


def _meaningless_delete_faults(request: Request) -> list[str]:
    return [] if b"," in request.body else ["too-large"]


def meaningless_faults(records_in: Callable[[Request], list[SentRecord]], request: Request) -> list[str]:
    try:
        sent = records_in(request)
    except Refusal:
        sent = []
    needs = {"too-large": len(sent) > 1, "parent-not-yet": any(record.parents for record in sent)}
    return [kind for kind, is_met in needs.items() if not is_met]


def _unknown_parent(reference: str) -> Refusal:
    parent_id, _, version = reference.rpartition(":")
    return not_found(f"RecordIdWithVersion(recordId={parent_id}, recordVersion={version})")


def _distinct(lists: Iterable[list[str]]) -> list[str]:
    return list({name: None for names in lists for name in names})


def _as_text(value: str | float) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _fingerprint(record: Record) -> list[object]:
    serialised = [msgspec.json.encode(_without_nulls(record.get(block))) for block in ("data", "meta")]
    return [*serialised, *(record.get(block) for block in ("acl", "legal", "tags", "ancestry"))]


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
