"""The object store's calls for single files: a plain PUT, Azure's blocks, and downloads."""

import base64
from pathlib import Path
from xml.etree import ElementTree

from osdu_ingest.sandbox.file_areas import FileAreas, collection_key, link_parts, parts_of, remove
from osdu_ingest.sandbox.member_uploads import member_path
from osdu_ingest.sandbox.messages import STORE, Reply, Request, Route
from osdu_ingest.sandbox.receiver import MIB, Receiver
from osdu_ingest.sandbox.settings import Settings
from osdu_ingest.sandbox.signatures import Signatures, StoreRefusal

_MAX_BLOCKS = 50_000
_MAX_BLOCK_ID_BYTES = 64


class FileTransfers:
    """Writes to the staging area and reads from the persistent one."""

    def __init__(self, settings: Settings, areas: FileAreas, signatures: Signatures, receiver: Receiver) -> None:
        self._settings = settings
        self._areas = areas
        self._signatures = signatures
        self._receiver = receiver
        self.routes = [
            Route("upload", "PUT", f"{STORE}write/(?P<source>[^/]+)", self._upload, public=True),
            Route("download", "GET", f"{STORE}read/(?P<source>[^/]+)(?:/(?P<name>.+))?", self._download, public=True),
        ]

    async def _upload(self, request: Request) -> Reply:
        source = self._signatures.checked_source(request, "write")
        operation = request.query.get("comp")
        if self._settings.provider != "AZURE":
            if operation:
                raise StoreRefusal(403, "SignatureDoesNotMatch", "The URL is signed for one plain PUT")
            return await self._put_whole(request, source, 5120 * MIB, 200)
        if operation == "block":
            return await self._put_block(request, source)
        if operation == "blocklist":
            return await self._commit_blocks(request, source)
        if operation:
            raise StoreRefusal(400, "InvalidQueryParameterValue", "comp must be block or blocklist")
        if request.headers.get("x-ms-blob-type") != "BlockBlob":
            raise StoreRefusal(400, "MissingRequiredHeader", "x-ms-blob-type must be BlockBlob")
        return await self._put_whole(request, source, 5000 * MIB, 201)

    async def _put_whole(self, request: Request, source: str, limit: int, status: int) -> Reply:
        async with self._receiver.body(request, limit) as (body, headers):
            link_parts([body], self._areas.staged(source))
        remove(self._areas.uncommitted(source))
        return Reply(status, headers=headers)

    async def _put_block(self, request: Request, source: str) -> Reply:
        name, folder = _block_name(request.query.get("blockid", "")), self._areas.uncommitted(source)
        async with self._receiver.body(request, 4000 * MIB) as (body, _):
            folder.mkdir(exist_ok=True)
            if len(next(folder.iterdir(), Path(name)).name) != len(name):
                raise StoreRefusal(400, "InvalidBlobOrBlock", "All block ids of a blob must be equally long")
            body.replace(folder / name)
        return Reply(201)

    async def _commit_blocks(self, request: Request, source: str) -> Reply:
        """The listed blocks are kept, so that the same list can be committed again."""
        folder = self._areas.uncommitted(source)
        async with self._receiver.body(request, 8 * MIB, is_content=False) as (body, headers):
            blocks = [folder / name for name in _listed_blocks(body)]
        if len(blocks) > _MAX_BLOCKS or not all(block.exists() for block in blocks):
            raise StoreRefusal(400, "InvalidBlockList", "The specified block list is invalid")
        link_parts(blocks, self._areas.staged(source))
        for unlisted in set(parts_of(folder)).difference(blocks):
            unlisted.unlink()
        return Reply(201, headers=headers)

    def _download(self, request: Request) -> Reply:
        source = self._signatures.checked_source(request, "read")
        if name := request.arguments.get("name"):
            member = member_path(self._areas.persistent(collection_key(source)), name)
            parts = [member] if member.is_file() else []
        else:
            parts = parts_of(self._areas.persistent(source))
        if not parts:
            code = "BlobNotFound" if self._settings.provider == "AZURE" else "NoSuchKey"
            raise StoreRefusal(404, code, "The specified object does not exist")
        return Reply(200, content_type="application/octet-stream", files=parts)


def _block_name(block_id: str) -> str:
    try:
        decoded = base64.b64decode(block_id, validate=True)
    except ValueError:
        decoded = b""
    if not 1 <= len(decoded) <= _MAX_BLOCK_ID_BYTES:
        raise StoreRefusal(400, "InvalidBlockId", f"A block id is 1 to {_MAX_BLOCK_ID_BYTES} bytes in Base64")
    return decoded.hex()


def _listed_blocks(body: Path) -> list[str]:
    try:
        root = ElementTree.parse(body).getroot()
    except ElementTree.ParseError:
        root = None
    if root is None or root.tag != "BlockList":
        raise StoreRefusal(400, "InvalidXmlDocument", "The body must be a BlockList in XML")
    return [_block_name(entry.text or "") for entry in root]
