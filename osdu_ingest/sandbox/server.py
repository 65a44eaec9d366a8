"""Serves HTTP on loopback from a background thread."""

import asyncio
import socket
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress

from aiohttp import web

from osdu_ingest.errors import UsageError
from osdu_ingest.sandbox.messages import STORE, Reply, Request

_CHUNK_BYTES = 2**18


class Server:
    """Starts to listen when it is created. If `answer` gives None, the server breaks the connection."""

    def __init__(self, port: int, answer: Callable[[Request], Awaitable[Reply | None]]) -> None:
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise UsageError(f"The sandbox cannot listen on port {port}: {error.strerror}.") from None
        self.port: int = self._socket.getsockname()[1]
        self._answer = answer
        # Not the application's loop policy, which Airflow replaces.
        self._loop = asyncio.SelectorEventLoop()
        self._stopping = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="osdu-sandbox", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        # OSDU's services do not decode compressed requests.
        http = web.Server(self._handle, access_log=None, auto_decompress=False)
        listener = await self._loop.create_server(http, sock=self._socket, backlog=1024)
        await self._stopping.wait()
        listener.close()
        for connection in http.connections:
            if connection.transport:
                connection.transport.abort()

    async def _handle(self, incoming: web.BaseRequest) -> web.StreamResponse:
        arrived = time.monotonic()
        path, stream = incoming.rel_url.raw_path, incoming.content
        try:
            body = b"" if path.startswith(STORE) else await stream.read()
            request = Request(incoming.method, path, incoming.query, incoming.headers, body, stream, arrived)
            reply = await self._answer(request)
        except ConnectionError:
            reply = None
        if reply is None:
            return _hang_up(incoming)
        if reply.files or reply.seconds_per_byte or reply.broken_after is not None:
            return await _stream(incoming, reply)
        return web.Response(
            status=reply.status, body=reply.body, content_type=reply.content_type, headers=reply.headers
        )


async def _stream(incoming: web.BaseRequest, reply: Reply) -> web.StreamResponse:
    length = len(reply.body) + sum(path.stat().st_size for path in reply.files)
    if reply.broken_after is not None and not length:
        return _hang_up(incoming)
    response = web.StreamResponse(status=reply.status, headers=reply.headers)
    response.content_type, response.content_length = reply.content_type, length
    left = length if reply.broken_after is None else int(length * reply.broken_after)
    with suppress(ConnectionError):
        await response.prepare(incoming)
        for chunk in _chunks(reply, 1 if reply.seconds_per_byte else _CHUNK_BYTES):
            await asyncio.sleep(reply.seconds_per_byte)
            await response.write(chunk[:left])
            if (left := left - len(chunk)) < 0:
                _hang_up(incoming)
                break
    return response


def _chunks(reply: Reply, size: int) -> Iterator[bytes]:
    for start in range(0, len(reply.body), size):
        yield reply.body[start : start + size]
    for path in reply.files:
        with path.open("rb") as file:
            while chunk := file.read(size):
                yield chunk


def _hang_up(incoming: web.BaseRequest) -> web.Response:
    if incoming.transport:
        incoming.transport.abort()
    return web.Response()
