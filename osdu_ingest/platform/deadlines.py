"""Applies the read timeout to a whole reply. Normally each byte restarts it, so a slow reply never times out."""

import http.client
import io
import math
import socket
import time
from functools import cache, partial
from typing import Any

from requests.adapters import HTTPAdapter


class DeadlineAdapter(HTTPAdapter):
    """Gives a reply the read timeout once, and once more after every `bytes_per_timeout` of it."""

    def __init__(self, connections: int, bytes_per_timeout: float = math.inf) -> None:
        super().__init__(pool_maxsize=connections)
        self._bytes_per_timeout = bytes_per_timeout

    def get_connection_with_tls_context(self, *arguments: Any, **keywords: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*arguments, **keywords)
        pool.ConnectionCls = _with_deadline(type(pool).ConnectionCls, self._bytes_per_timeout)
        return pool


@cache
def _with_deadline(connection: type, bytes_per_timeout: float) -> type:
    respond = staticmethod(partial(_response, bytes_per_timeout))
    return type(connection.__name__, (connection,), {"response_class": respond})


def _response(bytes_per_timeout: float, sock: socket.socket, *arguments: Any, **keywords: Any) -> Any:
    response = http.client.HTTPResponse(sock, *arguments, **keywords)
    response.fp = io.BufferedReader(_TimedStream(sock, response.fp.detach(), bytes_per_timeout))
    return response


class _TimedStream(io.RawIOBase):
    def __init__(self, sock: socket.socket, stream: Any, bytes_per_timeout: float) -> None:
        self._socket, self._stream, self._bytes_per_timeout = sock, stream, bytes_per_timeout
        self._seconds = sock.gettimeout() or 0
        self._deadline, self._received = time.monotonic() + self._seconds, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._received >= self._bytes_per_timeout:
            self._deadline, self._received = time.monotonic() + self._seconds, 0
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError("timed out")
        self._socket.settimeout(left)
        count: int = self._stream.readinto(buffer)
        self._received += count
        return count

    def close(self) -> None:
        self._stream.close()
        super().close()
