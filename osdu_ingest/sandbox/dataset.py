"""The Dataset service, and the object store that its signed URLs point at."""

import secrets
import uuid

import msgspec

from osdu_ingest.sandbox.messages import Refusal, Reply, Request, Route, invalid, json_reply
from osdu_ingest.sandbox.settings import Settings
from osdu_ingest.sandbox.store import Store

_INSTRUCTIONS = "/api/dataset/v1/retrievalInstructions"
_OSDU_HEADERS = ("Authorization", "data-partition-id", "on-behalf-of", "x-on-behalf-of")
_MAX_IDS = 20


class _Ids(msgspec.Struct, rename="camel"):
    dataset_registry_ids: list[str] = []


class Datasets:
    """Hands out signed URLs, and serves the files behind them."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self._contents: dict[str, bytes] = {}
        self._signed: dict[str, str] = {}
        self.signed_urls: list[str] = []
        self.routes = [
            Route("dataset", "GET", _INSTRUCTIONS, self._instruct, _asked_ids),
            Route("dataset", "POST", _INSTRUCTIONS, self._instruct, _asked_ids),
            Route("download", "GET", "/blobs/(?P<id>[^/]+)", self._download, public=True),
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
        self._store.write([record], user)
        self._contents[dataset_id] = content
        return dataset_id

    def _instruct(self, request: Request) -> Reply:
        ids = _asked_ids(request)
        if not 1 <= len(ids) <= _MAX_IDS:
            raise invalid(f"Between 1 and {_MAX_IDS} datasets can be retrieved at a time")
        datasets = [
            {
                "datasetRegistryId": entry.id,
                "providerKey": "SANDBOX",
                "retrievalProperties": {"signedUrl": self._sign(entry.id, request.headers["Host"])},
            }
            for entry in map(self._store.live, ids)
            if entry and entry.id in self._contents and self._settings.in_any_group(entry.readers)
        ]
        return json_reply({"datasets": datasets})

    def _sign(self, dataset_id: str, host: str) -> str:
        signature = secrets.token_hex(16)
        self._signed[signature] = dataset_id
        self.signed_urls.append(f"http://{host}/blobs/{dataset_id}?sig={signature}")
        return self.signed_urls[-1]

    def _download(self, request: Request) -> Reply:
        if any(header in request.headers for header in _OSDU_HEADERS):
            raise Refusal(400, "Bad Request", "A signed URL takes no OSDU headers")
        dataset_id = request.arguments["id"]
        if self._signed.get(request.query.get("sig", "")) != dataset_id:
            raise Refusal(403, "Forbidden", "The signature does not match")
        return Reply(200, self._contents[dataset_id], "application/octet-stream")


def _asked_ids(request: Request) -> list[str]:
    if request.method == "POST":
        return request.parse(_Ids).dataset_registry_ids
    return [request.query["id"]] if "id" in request.query else []
