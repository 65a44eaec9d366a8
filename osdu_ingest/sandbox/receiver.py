"""Takes an upload's bytes to disk, at the modelled speed."""

import base64
import hashlib
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from osdu_ingest.sandbox.calls import CallLog
from osdu_ingest.sandbox.file_areas import FileAreas
from osdu_ingest.sandbox.messages import Request
from osdu_ingest.sandbox.settings import Settings
from osdu_ingest.sandbox.signatures import StoreRefusal

MIB = 2**20


class Receiver:
    """Receives bodies into temporary files, so an upload that breaks off leaves nothing behind."""

    def __init__(self, settings: Settings, areas: FileAreas, log: CallLog) -> None:
        self._settings = settings
        self._areas = areas
        self._log = log

    @asynccontextmanager
    async def body(
        self, request: Request, limit: int, read: Callable[[], Awaitable[bytes]] | None = None, is_content: bool = True
    ) -> AsyncIterator[tuple[Path, dict[str, str]]]:
        """Gives a file to move into place, and headers for the reply. `read` gives the chunks of a part of the body."""
        length = checked_length(request, limit)
        claimed = request.headers.get("Content-MD5")
        has_etag = self._settings.provider != "AZURE"
        digest = hashlib.md5(usedforsecurity=False)
        path = self._areas.scratch()
        try:
            with path.open("wb") as file:
                async for chunk in self._paced(request, length, read or request.stream.readany):
                    file.write(chunk)
                    self._log.uploaded_bytes += len(chunk) if is_content else 0
                    if claimed or has_etag:
                        digest.update(chunk)
            if claimed and claimed != base64.b64encode(digest.digest()).decode():
                raise StoreRefusal(400, "BadDigest" if has_etag else "Md5Mismatch", "Content-MD5 does not match")
            yield path, {"ETag": f'"{digest.hexdigest() if has_etag else path.name}"'}
        finally:
            path.unlink(missing_ok=True)

    async def _paced(self, request: Request, length: int, read: Callable[[], Awaitable[bytes]]) -> AsyncIterator[bytes]:
        received, allowed = 0, request.spared("broken-body", length)
        while chunk := (await read())[: allowed - received]:
            received += len(chunk)
            yield chunk
            await request.last(self._settings.modelled_seconds("upload", received) * request.noise)
        if request.fault == "broken-body":
            raise ConnectionAbortedError


def checked_length(request: Request, limit: int) -> int:
    if "Content-Length" not in request.headers:
        raise StoreRefusal(411, "MissingContentLength", "Content-Length is required, so a body cannot be chunked")
    if (length := int(request.headers["Content-Length"])) > limit:
        raise StoreRefusal(413, "RequestBodyTooLarge", f"The body may have {limit} bytes at most")
    return length
