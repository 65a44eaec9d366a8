"""Serves HTTP on loopback from a background thread."""

import asyncio
import socket
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from aiohttp import web

from osdu_ingest.errors import UsageError
from osdu_ingest.sandbox.messages import Reply, Request


class Server:
    """Listens from construction on. Where `answer` gives None, it breaks the connection."""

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
        try:
            body = await incoming.content.read()
        except ConnectionError:
            return _hang_up(incoming)
        path = incoming.rel_url.raw_path
        reply = await self._answer(Request(incoming.method, path, incoming.query, incoming.headers, body, arrived))
        if reply is None:
            return _hang_up(incoming)
        if reply.seconds_per_byte:
            return await _drip(incoming, reply)
        return web.Response(
            status=reply.status, body=reply.body, content_type=reply.content_type, headers=reply.headers
        )


async def _drip(incoming: web.BaseRequest, reply: Reply) -> web.StreamResponse:
    response = web.StreamResponse(status=reply.status, headers=reply.headers)
    response.content_type, response.content_length = reply.content_type, len(reply.body)
    with suppress(ConnectionError):
        await response.prepare(incoming)
        for byte in reply.body:
            await asyncio.sleep(reply.seconds_per_byte)
            await response.write(bytes([byte]))
    return response


def _hang_up(incoming: web.BaseRequest) -> web.Response:
    if incoming.transport:
        incoming.transport.abort()
    return web.Response()
