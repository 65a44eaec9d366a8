"""The Dataset service's PUT /registerDataset."""

import time

import msgspec

from osdu_ingest.sandbox.dataset import BASE, MAX_DATASETS
from osdu_ingest.sandbox.dataset_records import collection_path, entity_type, file_source, is_collection
from osdu_ingest.sandbox.messages import Refusal, Reply, Request, Route, invalid, json_reply
from osdu_ingest.sandbox.providers import Provider
from osdu_ingest.sandbox.record_rules import SentRecord
from osdu_ingest.sandbox.schema import SchemaService
from osdu_ingest.sandbox.settings import Settings
from osdu_ingest.sandbox.storage_writes import StorageWrites, meaningless_faults
from osdu_ingest.sandbox.store import Store


class _Registries(msgspec.Struct, rename="camel"):
    dataset_registries: list[SentRecord] = []


class Registration:
    """Checks the records, copies their files, writes them to Storage and reads them back. No copy is undone."""

    def __init__(
        self, settings: Settings, store: Store, storage: StorageWrites, schemas: SchemaService, provider: Provider
    ) -> None:
        self._settings = settings
        self._store = store
        self._storage = storage
        self._schemas = schemas
        self._provider = provider
        self.routes = [
            Route(
                "register",
                "PUT",
                f"{BASE}/registerDataset",
                self._register,
                lambda request: [record.id or "" for record in _sent(request)],
                meaningless_faults=lambda request: meaningless_faults(_sent, request),
            )
        ]

    async def _register(self, request: Request) -> Reply:
        sent = _sent(request)
        if not 1 <= len(sent) <= MAX_DATASETS:
            raise invalid(f"Between 1 and {MAX_DATASETS} datasets can be registered at a time")
        for record in sent:
            self._check(record)
        copied = [await self._copy(record) for record in sent]
        await request.last(self._settings.modelled_seconds("dataset.copy", len(sent)) * request.noise)
        if not all(copied):
            raise Refusal(400, "Bad Request", "Invalid dataset metadata")

        request.started = time.monotonic()
        reply = await self._storage.write_for_service(sent, request)
        answer = msgspec.json.decode(reply.body)
        if reply.status != 201:
            raise Refusal(reply.status, f"Storage Service: {answer['reason']}", answer["message"])
        entries = filter(None, map(self._store.live, answer["recordIds"]))
        return json_reply({"datasetRegistries": [msgspec.Raw(self._store.text(entry)) for entry in entries]}, 201)

    def _check(self, record: SentRecord) -> None:
        entity = entity_type(record.kind)
        if not entity.startswith("dataset--"):
            raise Refusal(400, "Bad Request", "One or more records has an invalid kind: its group must be dataset")
        if record.id is not None and record.id.split(":")[1:2] != [entity]:
            raise Refusal(400, "Bad Request", f"The record id '{record.id}' does not match the kind's entity type")
        self._provider.require_handler(entity)
        if not self._schemas.has(record.kind or ""):
            raise Refusal(400, "Bad Request", f"No schema was found for the kind '{record.kind}'")

    async def _copy(self, record: SentRecord) -> bool:
        if is_collection(entity_type(record.kind)):
            path = collection_path(record.data)
            return bool(path) and self._provider.persist_collection(path)
        source = file_source(record.data)
        return bool(source) and await self._provider.persist_file(source)


def _sent(request: Request) -> list[SentRecord]:
    return request.parse(_Registries).dataset_registries
