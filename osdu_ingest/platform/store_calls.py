"""Requests to the signed URLs of a store. They carry no OSDU header."""

import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import requests

from osdu_ingest.errors import Refusal, TransientError
from osdu_ingest.platform.client import Client

_SENT_AT_ONCE = 2**18
_DAMAGED_ON_THE_WAY = ("RequestTimeout", "IncompleteBody", "Md5Mismatch", "BadDigest")


class Tally:
    """Reports the bytes that are sent, and can subtract them again when an attempt fails."""

    def __init__(self, on_bytes: Callable[[int], None]) -> None:
        self._on_bytes, self._total, self._lock = on_bytes, 0, threading.Lock()

    def add(self, count: int) -> None:
        with self._lock:
            self._total += count
            self._on_bytes(count)

    def take_back(self) -> None:
        if self._total:
            self.add(-self._total)


@dataclass(frozen=True)
class Content:
    """Bytes of a file, which each attempt reads anew, and the text of a form around them."""

    size: int
    pieces: Callable[[], Generator[bytes | memoryview, None, None]]
    before: bytes = b""
    after: bytes = b""

    @classmethod
    def of(cls, data: bytes | memoryview) -> "Content":
        return cls(len(data), lambda: (piece for piece in (data,)))


@dataclass(frozen=True)
class _Body:
    """A streamed body with a known length, because stores do not accept chunked requests."""

    size: int
    pieces: Iterator[bytes | memoryview]

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[bytes | memoryview]:
        return self.pieces


class StoreCalls:
    """The requests that fill one location, with the count of the bytes that it holds."""

    def __init__(self, client: Client, on_bytes: Callable[[int], None]) -> None:
        self._client = client
        self.tally = Tally(on_bytes)

    def send(
        self,
        method: str,
        url: str,
        content: Content,
        headers: Mapping[str, str] | None = None,
        secrets: Sequence[str] = (),
    ) -> None:
        """Retries until the store has taken the request. Raises Refusal if it will not."""
        self._client.retries.run("store", partial(self._attempt, method, url, content, headers or {}, secrets))

    def _attempt(
        self, method: str, url: str, content: Content, headers: Mapping[str, str], secrets: Sequence[str]
    ) -> None:
        client, tally = self._client, Tally(self.tally.add)
        client.retries.stop_if_abandoned()
        size = len(content.before) + content.size + len(content.after)
        try:
            with closing(self._pieces(content, tally)) as pieces:
                request = requests.Request(method, url, headers, data=_Body(size, pieces) if size else None)
                send = partial(client.transport.send, "The store", request, secrets=secrets, upload=True)
                response = client.measured("store", "upload", 0, send)
            # A store confirms with no text or in XML. A gateway may show a page with 200 and pass nothing on.
            if response.content and not response.content.startswith(b"<?xml"):
                raise TransientError(f"The store answered {response.status_code} with something other than a receipt.")
        except (Refusal, TransientError) as error:
            tally.take_back()
            if isinstance(error, Refusal) and error.reason in _DAMAGED_ON_THE_WAY:
                raise TransientError(str(error), error.status) from None
            raise

    def _pieces(self, content: Content, tally: Tally) -> Generator[bytes | memoryview, None, None]:
        yield content.before
        with closing(content.pieces()) as pieces:
            for piece in pieces:
                for start in range(0, len(piece), _SENT_AT_ONCE):
                    self._client.retries.stop_if_abandoned()
                    yield (part := memoryview(piece)[start : start + _SENT_AT_ONCE])
                    tally.add(len(part))
        yield content.after


def text_only(text: bytes = b"") -> Content:
    """The body of a request that carries no bytes of a file."""
    return Content(0, Content.of(b"").pieces, before=text)
