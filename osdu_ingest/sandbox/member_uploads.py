"""The object store's calls for the members of a collection: Azure's Data Lake, and the form POST of S3."""

import asyncio
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

from aiohttp import BodyPartReader, MultipartReader

from osdu_ingest.sandbox.file_areas import FileAreas, collection_key, parts_of, remove
from osdu_ingest.sandbox.messages import STORE, Reply, Request, Route
from osdu_ingest.sandbox.receiver import MIB, Receiver, checked_length
from osdu_ingest.sandbox.signatures import Signatures, StoreRefusal

_MAX_FORM_BYTES = 5120 * MIB


class MemberUploads:
    """Writes files into a staged collection."""

    def __init__(self, areas: FileAreas, signatures: Signatures, receiver: Receiver) -> None:
        self._areas = areas
        self._signatures = signatures
        self._receiver = receiver
        member = f"{STORE}lake/(?P<source>[^/]+)/(?P<name>.+)"
        self.routes = [
            Route("upload", "PUT", member, self._create, public=True),
            Route("upload", "PATCH", member, self._update, public=True),
            Route("upload", "POST", f"{STORE}form/?", self._post_form, public=True),
        ]

    def _in_lake(self, request: Request) -> tuple[Path, Path]:
        """The file that the URL names, and the folder for what has been appended to it but not flushed."""
        key, name = collection_key(self._signatures.checked_source(request, "lake")), request.arguments["name"]
        return member_path(self._areas.staged(key), name), self._areas.uncommitted(f"{key}/{name}")

    def _create(self, request: Request) -> Reply:
        member, appended = self._in_lake(request)
        if request.query.get("resource") != "file" or checked_length(request, _MAX_FORM_BYTES):
            raise StoreRefusal(400, "InvalidInput", "A file is created with resource=file and no body")
        empty = self._areas.scratch()
        empty.touch()
        _place(empty, member)
        remove(appended)
        return Reply(201)

    async def _update(self, request: Request) -> Reply:
        member, appended = self._in_lake(request)
        action, position = request.query.get("action"), request.query.get("position", "")
        if action not in ("append", "flush") or not position.isdecimal():
            raise StoreRefusal(400, "InvalidQueryParameterValue", "Give action=append or flush, and a position")
        if not member.is_file():
            raise StoreRefusal(404, "PathNotFound", "The specified path does not exist")
        if action == "flush":
            return await self._flush(member, appended, int(position))
        async with self._receiver.body(request, 4000 * MIB) as (body, _):
            if not body.stat().st_size:
                raise StoreRefusal(400, "InvalidHeaderValue", "An append needs at least one byte")
            _place(body, appended / str(int(position)))
        return Reply(202)

    async def _flush(self, member: Path, appended: Path, position: int) -> Reply:
        pieces = {int(piece.name): piece for piece in parts_of(appended)}
        parts, end = [member], member.stat().st_size
        while end < position and end in pieces:
            parts.append(pieces[end])
            end += parts[-1].stat().st_size
        if end != position:
            raise StoreRefusal(400, "InvalidFlushPosition", "The appended data must be contiguous up to the position")
        joined = self._areas.scratch()
        await asyncio.to_thread(_join, parts, joined)
        _place(joined, member)
        remove(appended)
        return Reply(200)

    async def _post_form(self, request: Request) -> Reply:
        checked_length(request, _MAX_FORM_BYTES)
        fields, file = await _read_up_to_file(request)
        directory, _, name = fields.get("key", "").partition("/")
        self._signatures.check(request, "form", directory, fields)
        member = member_path(self._areas.staged(collection_key(directory)), name)
        async with self._receiver.body(request, _MAX_FORM_BYTES, partial(file.read_chunk, MIB)) as (body, headers):
            _place(body, member)
        return Reply(204, headers=headers)


def member_path(collection: Path, name: str) -> Path:
    segments = name.split("/")
    if "\0" in name or any(segment in ("", ".", "..") or len(segment.encode()) > 255 for segment in segments):
        raise StoreRefusal(400, "InvalidResourceName", "The name is not a plain relative path")
    return collection.joinpath(*segments)


def _place(file: Path, target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        file.replace(target)
    except (FileExistsError, IsADirectoryError, NotADirectoryError):
        raise StoreRefusal(409, "PathConflict", "A file and a directory cannot have the same name") from None


def _join(parts: list[Path], target: Path) -> None:
    with target.open("wb") as joined:
        for part in parts:
            with part.open("rb") as file:
                shutil.copyfileobj(file, joined)


async def _read_up_to_file(request: Request) -> tuple[dict[str, str], BodyPartReader]:
    """As on S3, fields that follow the file do not count."""
    fields: dict[str, str] = {}
    if request.headers.get("Content-Type", "").startswith("multipart/form-data"):
        with suppress(ValueError):
            form = MultipartReader(request.headers, request.stream)
            while isinstance(part := await form.next(), BodyPartReader):
                if part.name == "file":
                    return fields, part
                fields[part.name or ""] = await part.text()
    raise StoreRefusal(400, "MalformedPOSTRequest", "The body must be a multipart form that ends with the field file")
