"""The Storage service."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

import msgspec

from osdu_ingest.common.json_text import encode
from osdu_ingest.errors import Forbidden, Refusal, TransientError
from osdu_ingest.platform.client import Client, Operation
from osdu_ingest.platform.concurrency import ConcurrencyLimit
from osdu_ingest.records.references import Record

MAX_IDS_PER_READ = 100
_MOST_READERS = 64
_BLOCKS = ("id", "kind", "acl", "legal", "data", "meta", "ancestry", "tags")


class StoredRecord(msgspec.Struct, gc=False):
    """A record as Storage returns it. A damaged one has no content, so any record differs from it."""

    id: str
    version: int
    kind: str = ""
    acl: Any = None
    legal: Any = None
    data: Any = None
    meta: Any = None
    ancestry: Any = None
    tags: Any = None
    modified: str | None = msgspec.field(default=None, name="modifyTime")

    @property
    def owners(self) -> tuple[str, ...]:
        """Sorted, so that equal lists compare as equal."""
        return tuple(sorted((self.acl or {}).get("owners") or ()))

    def content(self) -> Record:
        """The record in the form in which it is sent to Storage."""
        blocks = {name: value for name in _BLOCKS if (value := getattr(self, name)) is not None}
        if self.legal:
            blocks["legal"] = {key: values for key, values in self.legal.items() if key != "status"}
        return blocks


@dataclass
class Holdings:
    """What Storage holds of some ids. An id in neither collection is absent or deleted."""

    records: dict[str, StoredRecord] = field(default_factory=dict)
    hidden: set[str] = field(default_factory=set)  # stored, but not for the caller to view
    blocked: set[str] = field(default_factory=set)  # the ids in `hidden` whose reads a firewall blocks


class _ReadReply(msgspec.Struct, rename="camel"):
    records: list[StoredRecord] | None
    invalid_records: list[str] | None = None


class _WriteReply(msgspec.Struct, rename="camel"):
    record_id_versions: list[str] | None


class _NotDeleted(msgspec.Struct, rename="camel"):
    not_deleted_record_id: str
    message: str = ""


class _VersionsReply(msgspec.Struct):
    versions: list[int]


class Storage:
    """Reads, writes and soft-deletes records."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self.readers = min(2 * client.settings.concurrency, _MOST_READERS)
        read_limit = ConcurrencyLimit(self.readers)
        self._write = Operation("storage", "write", "PUT")
        self._delete = Operation("storage", "delete", "POST")
        self._read = Operation("storage", "read", "POST", read_limit)
        self._get = Operation("storage", "get", "GET", read_limit)

    def attempt_write(self, ids: Sequence[str], texts: Sequence[bytes]) -> dict[str, int]:
        """One try, as only the caller can tell what is left to write after a failure. Gives each id's new version."""
        reply = self._client.attempt(self._write, "/records", _WriteReply, b"[%b]" % b",".join(texts), len(ids))
        pairs = (entry.rpartition(":") for entry in reply.record_id_versions or ())
        versions = {record_id: int(version) for record_id, _, version in pairs if version.isdecimal()}
        if not all(record_id in versions for record_id in ids):
            raise TransientError("Storage did not confirm every record of a write.")
        return versions

    def attempt_delete(self, ids: Sequence[str]) -> dict[str, str]:
        """One try at a soft delete, which may be repeated. Gives Storage's reason for each record that is left."""
        shape: Any = list[_NotDeleted] | None
        faults: list[_NotDeleted] | None = self._client.attempt(
            self._delete, "/records/delete", shape, encode(ids), len(ids)
        )
        # Only the message tells a record that is absent from one that the caller does not own.
        return {each.not_deleted_record_id: each.message for each in faults or () if "not found" not in each.message}

    @property
    def role_for_writing(self) -> str:
        return self._client.role_for(self._write)

    def takes_writes(self) -> bool:
        """Whether a write reaches Storage at all. This one is empty, so Storage itself refuses it."""
        try:
            self._client.call(self._write, "/records", _WriteReply, b"[]")
        except Refusal as refusal:
            return refusal.from_service
        return True

    def read(self, ids: Sequence[str], with_data: bool = True) -> Holdings:
        """The latest version of each id, for any number of ids."""
        holdings = Holdings()
        for start in range(0, len(ids), MAX_IDS_PER_READ):
            self._read_into(holdings, ids[start : start + MAX_IDS_PER_READ], with_data)
        return holdings

    def fetch_into(self, holdings: Holdings, record_id: str, version: int | None = None) -> None:
        """Read one record, exactly: unlike a batch read, this rounds no integer and tells why it gives nothing."""
        path = f"/records/{quote(record_id, safe=':')}" + ("" if version is None else f"/{version}")
        try:
            holdings.records[record_id] = self._client.call(self._get, path, StoredRecord, records=1)
        except Forbidden as refusal:
            holdings.hidden.add(record_id)
            if not refusal.from_service:
                self._require_way_through_firewall()
                holdings.blocked.add(record_id)
        except Refusal as refusal:
            if not refusal.from_service or refusal.status not in (400, 404, 422):
                raise
            if refusal.status == 422:  # Storage has lost the content
                version = version or max(self.listed_versions(record_id) or (), default=0)
                holdings.records[record_id] = StoredRecord(record_id, version)

    def held_versions(self, record_id: str, wanted: Collection[int]) -> set[int] | None:
        """Those of the wanted versions that exist, or None if the caller may not view the record."""
        if (listed := self.listed_versions(record_id)) is not None:
            return set(wanted).intersection(listed)
        held = set()
        for version in wanted:
            self.fetch_into(holdings := Holdings(), record_id, version)
            if holdings.hidden:
                return None
            if holdings.records:
                held.add(version)
        return held

    def is_hidden(self, record_id: str) -> bool:
        """Whether the id is that of a record, even a deleted one, which the caller may not view."""
        if self.listed_versions(record_id) is not None:
            return False
        self.fetch_into(holdings := Holdings(), record_id)
        return not holdings.records

    def listed_versions(self, record_id: str) -> list[int] | None:
        """The record's versions, even if it is deleted. None if Storage forbids the call, as it may for a viewer."""
        path = f"/records/versions/{quote(record_id, safe=':')}"
        try:
            return self._client.call(self._get, path, _VersionsReply, records=1).versions
        except Forbidden:
            return None
        except Refusal as refusal:
            if refusal.from_service and refusal.status == 404:
                return []
            raise

    def _require_way_through_firewall(self) -> None:
        """Raises Forbidden if a read is blocked whatever it asks for."""
        self._client.call(self._read, "/query/records", _ReadReply, encode({"records": [self._client.harmless_id]}), 1)

    def _read_into(self, holdings: Holdings, ids: Sequence[str], with_data: bool) -> None:
        # An attribute that no record has makes Storage leave all data out.
        body = {"records": ids} if with_data else {"records": ids, "attributes": ["data.OsduIngestWantsNoData"]}
        try:
            reply = self._client.call(self._read, "/query/records", _ReadReply, encode(body), len(ids))
        except Refusal as refusal:
            if isinstance(refusal, Forbidden) and not refusal.from_service:
                self._require_way_through_firewall()
                if len(ids) == 1:
                    self.fetch_into(holdings, ids[0])
                    return
            elif refusal.status != 413 or len(ids) == 1:
                raise
            self._read_into(holdings, ids[: len(ids) // 2], with_data)
            self._read_into(holdings, ids[len(ids) // 2 :], with_data)
            return
        found = {record.id: record for record in reply.records or ()}
        absent = set(reply.invalid_records or ())
        for record_id in ids:
            if record_id in found:
                holdings.records[record_id] = found[record_id]
            elif record_id not in absent:
                self.fetch_into(holdings, record_id)
