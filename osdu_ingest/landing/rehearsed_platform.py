"""A platform that reads from the real one and keeps its writes to itself, so that a later load sees an earlier one."""

import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from osdu_ingest.common.json_text import decode, encode
from osdu_ingest.platform.client import Client
from osdu_ingest.platform.datasets import Datasets
from osdu_ingest.platform.search import Search
from osdu_ingest.platform.services import Platform
from osdu_ingest.platform.storage import Holdings, Storage, StoredRecord
from osdu_ingest.platform.uploads import Uploads
from osdu_ingest.records.files import Upload
from osdu_ingest.records.merging import inheriting
from osdu_ingest.stages.save.comparer import Comparer

_PATH_OF_AN_UPLOAD = "(the path of an upload in this rehearsal)"


class Writes:
    """The records that a rehearsal has written or deleted. They are on disk, as they may be millions."""

    def __init__(self, path: Path) -> None:
        self._database, self._lock = sqlite3.connect(path, check_same_thread=False), threading.Lock()
        self._database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; CREATE TABLE records (id TEXT PRIMARY KEY, text BLOB)"
        )

    def close(self) -> None:
        self._database.close()

    def keep(self, texts: dict[str, bytes]) -> None:
        with self._lock:
            self._database.executemany("INSERT OR REPLACE INTO records VALUES (?, ?)", texts.items())

    def among(self, ids: Sequence[str]) -> dict[str, StoredRecord | None]:
        """None stands for a deleted record."""
        query = "SELECT id, text FROM records WHERE id IN (SELECT value FROM json_each(?))"
        with self._lock:
            rows = self._database.execute(query, (encode(ids).decode(),)).fetchall()
        return {record_id: msgspec.json.decode(text, type=StoredRecord | None) for record_id, text in rows}


def turn_into_rehearsal(platform: Platform, writes: Writes) -> None:
    client = platform.client
    client.is_read_only = True
    platform.storage = storage = _Storage(client, writes)
    platform.search, platform.datasets = _Search(client, writes), _Datasets(client, storage)
    platform.uploads.close()
    platform.uploads = _Uploads(client, platform.datasets)


class _Storage(Storage):
    def __init__(self, client: Client, writes: Writes) -> None:
        super().__init__(client)
        self._writes = writes

    def attempt_write(self, ids: Sequence[str], texts: Sequence[bytes]) -> dict[str, int]:
        records, version = dict(enumerate(map(decode, texts))), time.time_ns() // 1000
        children = {index: record for index, record in records.items() if "ancestry" in record}
        inherited = Comparer([], self).inheritance(children)
        kept = (inheriting(record, inherited.get(index)) for index, record in records.items())
        self._writes.keep({record["id"]: encode(record | {"version": version}) for record in kept})
        return dict.fromkeys(ids, version)

    def attempt_delete(self, ids: Sequence[str]) -> dict[str, str]:
        self._writes.keep(dict.fromkeys(ids, b"null"))
        return {}

    def read(self, ids: Sequence[str], with_data: bool = True) -> Holdings:
        own = self._writes.among(ids)
        holdings = super().read([each for each in ids if each not in own], with_data)
        holdings.records |= {each: record for each, record in own.items() if record}
        return holdings

    def fetch_into(self, holdings: Holdings, record_id: str, version: int | None = None) -> None:
        if version is not None or not (own := self._writes.among([record_id])):
            super().fetch_into(holdings, record_id, version)
        elif record := own[record_id]:
            holdings.records[record_id] = record


class _Search(Search):
    def __init__(self, client: Client, writes: Writes) -> None:
        super().__init__(client)
        self._writes = writes

    def latest_versions(self, ids: Sequence[str], dispensable: bool = False) -> dict[str, int]:
        own = self._writes.among(ids)
        others = [each for each in ids if each not in own]
        found = super().latest_versions(others, dispensable) if others else {}
        return found | {each: record.version for each, record in own.items() if record}


class _Datasets(Datasets):
    def __init__(self, client: Client, storage: Storage) -> None:
        super().__init__(client)
        self._storage = storage

    def attempt_register(self, ids: Sequence[str], texts: Sequence[bytes]) -> dict[str, int]:
        return self._storage.attempt_write(ids, texts)


class _Uploads(Uploads):
    def send(self, kind: str, upload: Upload, folder: Path, on_bytes: Callable[[int], None]) -> str:
        on_bytes(upload.size)
        return _PATH_OF_AN_UPLOAD
