"""Puts the services together, and lets their owner set up and inspect the platform without HTTP."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from osdu_ingest.errors import UsageError
from osdu_ingest.sandbox.blob_store import BlobStore
from osdu_ingest.sandbox.calls import Call, CallLog
from osdu_ingest.sandbox.dataset import Datasets
from osdu_ingest.sandbox.faults import Faults
from osdu_ingest.sandbox.file_areas import FileAreas
from osdu_ingest.sandbox.file_transfers import FileTransfers
from osdu_ingest.sandbox.gateway import INFO, Gateway
from osdu_ingest.sandbox.legal import LegalService
from osdu_ingest.sandbox.member_uploads import MemberUploads
from osdu_ingest.sandbox.messages import Reply, Request, Route, json_reply
from osdu_ingest.sandbox.providers import Provider
from osdu_ingest.sandbox.receiver import Receiver
from osdu_ingest.sandbox.registration import Registration
from osdu_ingest.sandbox.schema import Folders, SchemaService
from osdu_ingest.sandbox.search import Search
from osdu_ingest.sandbox.search_index import SearchIndex
from osdu_ingest.sandbox.server import Server
from osdu_ingest.sandbox.settings import PROVIDERS, Settings
from osdu_ingest.sandbox.signatures import Signatures
from osdu_ingest.sandbox.storage_deletes import StorageDeletes
from osdu_ingest.sandbox.storage_reads import StorageReads
from osdu_ingest.sandbox.storage_writes import StorageWrites
from osdu_ingest.sandbox.store import Record, Store
from osdu_ingest.sandbox.tokens import Tokens
from osdu_ingest.sandbox.workflow import Workflow
from osdu_ingest.sandbox.write_timing import WriteTiming

_OWNER = "sandbox-owner@example.com"


@dataclass(eq=False)
class Sandbox(Settings):
    """Serves inside a `with` block. Every field of `Settings` is a keyword argument, and may be assigned later.

    Without `schemas` it serves the package's sample kinds; without `database` its records are temporary.
    """

    schemas: Folders = None
    database: str | Path | None = None
    port: int = 0
    log_calls: bool = field(default=True, kw_only=True)
    store: BlobStore | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        schemas = SchemaService(self.schemas)
        self._store = store = Store(self.database)
        self._index = index = SearchIndex(self, store)
        self._log = CallLog(self.log_calls)
        self._tokens = Tokens(self)
        self._timing = WriteTiming(self, index, self._log)
        writes = StorageWrites(self, store, self._timing, self._log)
        self._workflow = Workflow()
        self._areas = areas = FileAreas(self, self.database)
        signatures, receiver = Signatures(self), Receiver(self, areas, self._log)
        self._provider = Provider(self, areas, signatures, self.store)
        self._datasets = Datasets(self, store, areas, self._provider)
        routes = [
            *writes.routes,
            *StorageDeletes(self, store, self._timing).routes,
            *StorageReads(self, store).routes,
            *Search(self, store, index).routes,
            *schemas.routes,
            *LegalService(self).routes,
            *self._workflow.routes,
            *self._datasets.routes,
            *Registration(self, store, writes, schemas, self._provider).routes,
            *FileTransfers(self, areas, signatures, receiver).routes,
            *MemberUploads(areas, signatures, receiver).routes,
            *self._tokens.routes,
            INFO,
            Route("stats", "GET", "/sandbox/stats", self._stats, public=True),
        ]
        self._gateway = Gateway(self, routes, self._tokens, self._log)

    def __setattr__(self, name: str, value: object) -> None:
        if name == "provider" and value not in PROVIDERS:
            raise UsageError(f"The sandbox has no provider {value!r}. Choose from {', '.join(PROVIDERS)}.")
        super().__setattr__(name, value)
        if name == "write_slots" and hasattr(self, "_timing"):
            self._timing.slots.notice_capacity()

    def __enter__(self) -> Self:
        try:
            self._server = Server(self.port, self._gateway.answer)
        except BaseException:
            self._release_database()
            raise
        self.port = self._server.port
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.stop()
        self._release_database()

    def _release_database(self) -> None:
        # A temporary one stays open for inspection until the sandbox is collected.
        if self.database:
            self._store.close()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    # Records

    def records(self) -> dict[str, Record]:
        """The latest version of each record that is not deleted."""
        return {entry.id: self._store.record(entry) for entry in map(self._store.live, self._store.ids()) if entry}

    def versions(self, record_id: str) -> list[int]:
        return self._store.versions(record_id)

    @property
    def version_count(self) -> int:
        """Of all records together."""
        return self._store.version_count

    def put(self, records: Iterable[Record]) -> None:
        """Stores records as they are, with no check, latency, index lag or entry in the log."""
        self._store.write(list({record["id"]: record for record in records}.values()), _OWNER)

    def delete(self, record_id: str) -> None:
        """A soft delete, which Search notices after the index lag."""
        entry = self._store.live(record_id)
        if entry is None:
            raise KeyError(record_id)
        self._index.delay(self._store.delete([entry]))

    # Calls

    @property
    def calls(self) -> list[Call]:
        return list(self._log.calls)

    @property
    def writes(self) -> list[list[str]]:
        """The ids that each write really stored, in the order of the commits."""
        return [list(ids) for ids in self._log.writes]

    @property
    def queue_waits(self) -> list[float]:
        """The seconds that each write waited for a slot. A write that got 429 is not among them."""
        return list(self._log.queue_waits)

    @property
    def writes_in_progress(self) -> int:
        """The writes that may still land: they are queued or running, and have not been stored."""
        return self._timing.in_progress

    def count(self, endpoint: str) -> int:
        return self._log.counts[endpoint]

    def clear_calls(self) -> None:
        """Forgets the calls, their counts, the writes, their waits and the count of uploaded bytes."""
        self._log.clear()

    def _stats(self, request: Request) -> Reply:
        calls = {"calls": dict(self._log.counts), "throttled_writes": self._log.throttled_writes}
        return json_reply(calls | {"records": self._store.record_count, "versions": self._store.version_count})

    # Faults

    def fail(self, endpoint: str | None, kind: str, times: int | None = None, after: int = 0) -> None:
        """See `Faults.fail`."""
        self.faults = (self.faults or Faults(rate=0)).fail(endpoint, kind, times, after)

    def recover(self) -> None:
        self.faults = None

    # Workflow runs and datasets

    def add_workflow_run(self, name: str, run_id: str) -> None:
        self._workflow.add(name, run_id, _OWNER)

    def workflow_status(self, name: str, run_id: str) -> str:
        return self._workflow.runs[name, run_id].status

    def add_dataset(self, content: bytes) -> str:
        """Stores a dataset record whose file holds `content`, and returns its id."""
        return self._datasets.add(content, _OWNER)

    def file(self, dataset_id: str) -> bytes | None:
        """What a download of the dataset would give, or None if it would fail."""
        return self._datasets.file(dataset_id)

    def files(self, dataset_id: str) -> dict[str, bytes]:
        """What a download of the collection would give, by name."""
        return self._datasets.files(dataset_id)

    @property
    def uploaded_bytes(self) -> int:
        """The bytes of files that the sandbox's own store has received, also in uploads that failed."""
        return self._log.uploaded_bytes

    def clear_staging(self) -> None:
        """Removes all that is staged, as a platform does after a day."""
        self._areas.clear_staging()

    @property
    def signed_urls(self) -> list[str]:
        return list(self._provider.signed_urls)

    @property
    def secrets(self) -> list[str]:
        """The temporary credentials and form signatures that the Dataset service has handed out."""
        return list(self._provider.secrets)

    # Credentials

    @property
    def token(self) -> str:
        """A token that works now, whatever `tokens` holds."""
        return self._tokens.static

    @property
    def client_id(self) -> str:
        return self._tokens.client_id

    @property
    def client_secret(self) -> str:
        return self._tokens.client_secret

    @property
    def issued_tokens(self) -> list[str]:
        """All that POST /token has handed out."""
        return list(self._tokens.issued)

    def expire_tokens(self) -> None:
        """Ends the issued tokens and the present `token`, which gets a new value."""
        self._tokens.expire_all()
