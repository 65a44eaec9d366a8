"""The Dataset service's instructions for uploads and downloads."""

import uuid
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import msgspec

from osdu_ingest.sandbox.dataset_records import collection_path, entity_type, file_source, is_collection
from osdu_ingest.sandbox.file_areas import FileAreas, collection_key, members_of, parts_of
from osdu_ingest.sandbox.messages import Refusal, Reply, Request, Route, invalid, json_reply
from osdu_ingest.sandbox.providers import Provider
from osdu_ingest.sandbox.record_rules import is_in_partition
from osdu_ingest.sandbox.settings import Settings
from osdu_ingest.sandbox.store import Entry, Store

BASE = "/api/dataset/v1"
MAX_DATASETS = 20


class _Ids(msgspec.Struct, rename="camel"):
    dataset_registry_ids: list[str] = []


class Datasets:
    """Tells callers where to send and fetch files, and lets the sandbox's owner do so directly."""

    def __init__(self, settings: Settings, store: Store, areas: FileAreas, provider: Provider) -> None:
        self._settings = settings
        self._store = store
        self._areas = areas
        self._provider = provider
        self.routes = [
            Route("location", "POST", f"{BASE}/storageInstructions", self._locate),
            Route("dataset", "GET", f"{BASE}/retrievalInstructions", self._instruct, _asked_ids),
            Route("dataset", "POST", f"{BASE}/retrievalInstructions", self._instruct, _asked_ids),
        ]

    def add(self, content: bytes, user: str) -> str:
        partition = self._settings.partition
        dataset_id = f"{partition}:dataset--File.Generic:{uuid.uuid4().hex}"
        groups = sorted(self._settings.groups or [f"data.default.owners@{partition}.example.com"])
        record = {
            "id": dataset_id,
            "kind": "osdu:wks:dataset--File.Generic:1.0.0",
            "acl": {"viewers": groups, "owners": groups},
            "legal": {
                "legaltags": [f"{partition}-public"],
                "otherRelevantDataCountries": ["US"],
                "status": "compliant",
            },
            "data": {"DatasetProperties": {"FileSourceInfo": {"FileSource": f"/blobs/{dataset_id}"}}},
        }
        self._areas.persistent(file_source(record["data"])).write_bytes(content)
        self._store.write([record], user)
        return dataset_id

    def file(self, dataset_id: str) -> bytes | None:
        if not (source := file_source(self._data(dataset_id))):
            return None
        if parts := parts_of(self._areas.persistent(source)):
            return b"".join(part.read_bytes() for part in parts)
        store = self._provider.store
        return _fetch(store.download_url(source, 60)) if store else None

    def files(self, dataset_id: str) -> dict[str, bytes]:
        collection = self._areas.persistent(collection_key(collection_path(self._data(dataset_id))))
        return {name: path.read_bytes() for name, path in members_of(collection).items()}

    def _data(self, dataset_id: str) -> object:
        entry = self._store.live(dataset_id)
        return self._store.record(entry).get("data") if entry else None

    async def _locate(self, request: Request) -> Reply:
        entity = request.query.get("kindSubType", "")
        self._provider.require_handler(entity)
        if is_collection(entity):
            location = self._provider.collection_location(request)
        else:
            location = await self._provider.file_location(request)
        return json_reply({"providerKey": self._settings.provider, "storageLocation": location})

    async def _instruct(self, request: Request) -> Reply:
        ids = _asked_ids(request)
        if not 1 <= len(ids) <= MAX_DATASETS:
            raise invalid(f"Between 1 and {MAX_DATASETS} datasets can be retrieved at a time")
        for dataset_id in ids:
            if not is_in_partition(dataset_id, self._settings.partition):
                raise Refusal(400, "Bad Request", f"The dataset '{dataset_id}' does not belong to this partition")
        datasets = [
            {
                "datasetRegistryId": entry.id,
                "providerKey": self._settings.provider,
                "retrievalProperties": await self._retrieval(entry, request),
            }
            for entry in map(self._store.live, ids)
            if entry and self._settings.in_any_group(entry.readers)
        ]
        return json_reply({"datasets": datasets})

    async def _retrieval(self, entry: Entry, request: Request) -> dict[str, Any]:
        data, properties = self._data(entry.id), None
        if is_collection(entity_type(entry.kind)):
            if path := collection_path(data):
                properties = self._provider.collection_retrieval(request, path)
        elif (source := file_source(data)) and not source.endswith("/"):
            properties = await self._provider.file_retrieval(request, source)
        if properties is None:
            raise Refusal(500, "Internal Server Error", "No valid file path was found for the dataset")
        return properties


def _fetch(url: str) -> bytes | None:
    try:
        with build_opener(ProxyHandler({})).open(url, timeout=60) as response:
            return bytes(response.read())
    except HTTPError as error:
        error.close()
        if error.code == 404:
            return None
        raise


def _asked_ids(request: Request) -> list[str]:
    if request.method == "POST":
        return request.parse(_Ids).dataset_registry_ids
    return [request.query["id"]] if "id" in request.query else []
