"""Storage's queries and single reads."""

from typing import Any

import msgspec

from osdu_ingest.sandbox.json_values import value_at, without_nulls
from osdu_ingest.sandbox.messages import Refusal, Reply, Request, Route, access_denied, invalid, json_reply
from osdu_ingest.sandbox.record_rules import ID, is_in_partition
from osdu_ingest.sandbox.settings import Settings
from osdu_ingest.sandbox.store import Entry, Record, Store

BASE = "/api/storage/v2"
_UNVERSIONED = ("kind", "acl", "legal", "tags", "ancestry")
_DIGITS_TO_ZEROS = bytes.maketrans(b"123456789", b"000000000")


class _Query(msgspec.Struct):
    records: list[str] = []
    attributes: list[str] | None = None


class StorageReads:
    """Returns the records that the caller may view."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self.routes = [
            Route("storage.read", "POST", f"{BASE}/query/records", self._query, _asked_ids),
            Route("storage.batch", "POST", f"{BASE}/query/records(?::|%3A)batch", self._query_batch, _asked_ids),
            Route("storage.versions", "GET", f"{BASE}/records/versions/(?P<id>[^/]+)", self._versions),
            Route("storage.get", "GET", f"{BASE}/records/(?P<id>[^/]+)(?:/(?P<version>[0-9]+))?", self._get),
        ]

    def _query(self, request: Request) -> Reply:
        ids = _checked_ids(request, limit=100)
        ids = ids[: request.spared("unlisted-ids", len(ids))]
        absent = [record_id for record_id in ids if not self._store.live(record_id)]
        entries, damaged = self._readable(ids, request)
        records: list[Any] = [_as_queried(self._store.text(entry)) for entry in entries]
        if attributes := [name for name in request.parse(_Query).attributes or () if name.startswith("data.")]:
            records = [_trimmed(msgspec.json.decode(record), attributes) for record in records]
        # Storage promises no order, so a client that counts on one should fail here too.
        return json_reply({"records": records[::-1], "invalidRecords": absent, "retryRecords": damaged})

    def _query_batch(self, request: Request) -> Reply:
        ids = _checked_ids(request, limit=20)
        if request.headers.get("frame-of-reference", "none").lower() != "none":
            raise Refusal(400, "Bad Request", "The sandbox converts no units: send frame-of-reference: none")
        entries, _ = self._readable(ids, request)
        records = {entry.id: msgspec.Raw(self._store.text(entry)) for entry in entries}
        missing = [record_id for record_id in ids if record_id not in records]
        return json_reply({"records": list(records.values()), "notFound": missing, "conversionStatuses": []})

    def _get(self, request: Request) -> Reply:
        entry = self._named_in_path(request)
        if entry.deleted:
            raise Refusal(404, "Record not found", "The record with the given ID is not active")
        version = request.arguments.get("version", str(entry.version))
        found = next((each for each in self._store.history(entry.id) if str(each.version) == version), None)
        if found is None:
            raise Refusal(404, "Record version not found", f"The record '{entry.id}' has no version {version}")
        if entry.id in self._settings.damaged_ids:
            raise Refusal(422, "Unprocessable Entity", f"The content of the record '{entry.id}' is missing")
        request.charged_records = 1
        if found == entry:
            return Reply(200, self._store.text(entry))
        old, present = self._store.record(found), self._store.record(entry)
        versioned = {name: block for name, block in old.items() if name not in _UNVERSIONED}
        return json_reply(versioned | {name: present[name] for name in _UNVERSIONED if name in present})

    def _versions(self, request: Request) -> Reply:
        entry = self._named_in_path(request)
        if not self._settings.in_every_group(entry.readers):
            raise access_denied()
        return json_reply({"recordId": entry.id, "versions": self._store.versions(entry.id)})

    def _readable(self, ids: list[str], request: Request) -> tuple[list[Entry], list[str]]:
        """The sound records that the caller may view, and the ids of the damaged ones."""
        entries = [
            entry for entry in map(self._store.live, ids) if entry and self._settings.in_any_group(entry.readers)
        ]
        request.charged_records = len(entries)
        damaged = [entry.id for entry in entries if entry.id in self._settings.damaged_ids]
        return [entry for entry in entries if entry.id not in damaged], damaged

    def _named_in_path(self, request: Request) -> Entry:
        record_id = request.arguments["id"]
        _check_ids([record_id])
        if not is_in_partition(record_id, self._settings.partition):
            message = f"The record '{record_id}' does not belong to account '{self._settings.partition}'"
            raise Refusal(400, "Invalid record ID", message)
        entry = self._store.latest(record_id)
        if entry is None:
            raise not_found(record_id)
        if not self._settings.in_any_group(entry.readers):
            raise access_denied()
        return entry


def not_found(record: str) -> Refusal:
    return Refusal(404, "Record not found", f"The record '{record}' was not found")


def _asked_ids(request: Request) -> list[str]:
    return request.parse(_Query).records


def _checked_ids(request: Request, limit: int) -> list[str]:
    ids = _asked_ids(request)
    if not 1 <= len(ids) <= limit:
        raise invalid(f"Between 1 and {limit} records can be retrieved at a time")
    _check_ids(ids)
    return list(dict.fromkeys(ids))


def _check_ids(ids: list[str]) -> None:
    if errors := [f"Not a valid record id. Found: {record_id}" for record_id in ids if not ID.fullmatch(record_id)]:
        raise invalid(*errors)


def _as_queried(text: bytes) -> msgspec.Raw:
    """Drops null-valued keys in `meta`, and turns integers beyond 64 bits into doubles. Few records need parsing."""
    if b"null" in text and b'"meta"' in text:
        blocks = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
        if "meta" in blocks:
            text = msgspec.json.encode(blocks | {"meta": without_nulls(msgspec.json.decode(blocks["meta"]))})
    if b"0" * 19 in text.translate(_DIGITS_TO_ZEROS):
        text = msgspec.json.encode(_widened(msgspec.json.decode(text)))
    return msgspec.Raw(text)


def _widened(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _widened(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_widened(item) for item in value]
    # By way of text, since float() refuses an integer that is too large for a double.
    return float(str(value)) if isinstance(value, int) and not -(2**63) <= value < 2**63 else value


def _trimmed(record: Record, attributes: list[str]) -> Record:
    values = {name.removeprefix("data."): value_at(record, name) for name in attributes}
    return record | {"data": {name: value for name, value in values.items() if value is not None}}
