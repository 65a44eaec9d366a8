"""The Schema service, over folders of schemas."""

import re
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec

from osdu_ingest.errors import UnusableSchema
from osdu_ingest.sandbox.messages import Refusal, Reply, Request, Route, json_reply
from osdu_ingest.sandbox.record_rules import KIND
from osdu_ingest.schemas.folder import SchemaFolder

Folders = str | Path | Sequence[str | Path] | None

_BASE = "/api/schema-service/v1"
_IDENTITY = ("authority", "source", "entityType", "schemaVersionMajor", "schemaVersionMinor", "schemaVersionPatch")
_STATE = {"status": "PUBLISHED", "scope": "SHARED"}


class SchemaService:
    """Serves the schemas in some folders. If two folders hold the same kind, the first wins."""

    def __init__(self, folders: Folders) -> None:
        if folders is None:
            folders = import_module("osdu_ingest.sample_schemas").__path__[0]
        self._folders = [SchemaFolder(path) for path in ([folders] if isinstance(folders, str | Path) else folders)]
        self._encoded: dict[str, bytes] = {}
        self.routes = [
            Route("schema", "GET", f"{_BASE}/schema/(?P<id>[^/]+)", self._get),
            Route("schema.list", "GET", f"{_BASE}/schema/?", self._list),
        ]

    def has(self, kind: str) -> bool:
        try:
            return bool(self._text(kind))
        except Refusal:
            return False

    def _get(self, request: Request) -> Reply:
        return Reply(200, self._text(request.arguments["id"]))

    def _text(self, kind: str) -> bytes:
        if kind not in self._encoded:
            self._encoded[kind] = msgspec.json.encode(self._fetch(kind))
        return self._encoded[kind]

    def _fetch(self, kind: str) -> dict[str, Any]:
        for folder in self._folders:
            # The real service would not have registered a file that holds no schema.
            with suppress(UnusableSchema):
                if KIND.fullmatch(kind) and (schema := folder.fetch(kind)):
                    return schema
        raise schema_refusal(404, "notFound", "Schema is not present")

    def _list(self, request: Request) -> Reply:
        query = request.query
        offset, limit = query.get("offset", "0"), query.get("limit", "100")
        if not (offset.isdecimal() and limit.isdecimal()):
            raise schema_refusal(400, "badRequest", "offset and limit must be whole numbers")
        identities = [_identity(kind) for kind in {kind for folder in self._folders for kind in folder.kinds()}]
        identities.sort(key=lambda identity: [identity[part] for part in _IDENTITY])
        filters = {name: query[name] for name in (*_IDENTITY, *_STATE) if name in query}
        matches = [each for each in identities if all(str((each | _STATE)[name]) == filters[name] for name in filters)]
        if query.get("latestVersion", "").lower() == "true":
            matches = list({each["id"].rpartition(":")[0]: each for each in matches}.values())
        infos = [{"schemaIdentity": identity, **_STATE} for identity in matches[int(offset) :][: int(limit)]]
        return json_reply(
            {"schemaInfos": infos, "offset": int(offset), "count": len(infos), "totalCount": len(matches)}
        )


def _identity(kind: str) -> dict[str, Any]:
    *names, version = kind.split(":")
    numbers = [int(number) for number in re.findall("[0-9]+", version)]
    return {"id": kind, **dict(zip(_IDENTITY, [*names, *numbers, 0, 0], strict=False))}


def schema_refusal(status: int, reason: str, message: str) -> Refusal:
    errors = [{"domain": "global", "reason": reason, "message": message}]
    return Refusal(status, body={"error": {"code": status, "message": message, "errors": errors}})
