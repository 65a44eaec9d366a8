"""Requests, replies and routes, as the services see them."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from aiohttp import StreamReader

Body = TypeVar("Body")
# The start of the object store's paths.
STORE = "/blobs/"


@dataclass
class Reply:
    """An HTTP response."""

    status: int
    body: bytes = b""
    content_type: str = "application/json"
    headers: dict[str, str] = field(default_factory=dict)
    # Files that are sent one after another, in place of `body`.
    files: Sequence[Path] = ()
    seconds_per_byte: float = 0
    # The share of the body after which the connection breaks.
    broken_after: float | None = None


def json_reply(content: object, status: int = 200) -> Reply:
    return Reply(status, msgspec.json.encode(content))


def error_reply(status: int, reason: str, message: str) -> Reply:
    return json_reply({"code": status, "reason": reason, "message": message}, status)


class Refusal(Exception):
    """Ends a call with an error. `body` replaces OSDU's usual one."""

    def __init__(self, status: int, reason: str = "", message: str = "", *, body: object = None) -> None:
        super().__init__(message)
        self.reply = json_reply(body, status) if body else error_reply(status, reason, message)


def invalid(*errors: str) -> Refusal:
    return Refusal(400, "Validation error.", msgspec.json.encode({"errors": errors}).decode())


NOT_AUTHORIZED = "The user is not authorized to perform this action"


def access_denied() -> Refusal:
    return Refusal(403, "Access denied", NOT_AUTHORIZED)


@dataclass
class Request:
    """An HTTP request."""

    method: str
    path: str
    query: Mapping[str, str]
    headers: Mapping[str, str]
    # The object store reads from `stream`, and its `body` is empty.
    body: bytes
    stream: StreamReader
    # The moment of arrival or, for a write that had to queue, the moment at which it got its slot.
    started: float
    # The gateway fills these in: the variable parts of the path, and a fault that the service has to act out.
    arguments: dict[str, str] = field(default_factory=dict)
    fault: str | None = None
    fault_share: float = 1
    hang_seconds: float = 0
    # It also sets this call's factor on the modelled time, and the moment at which it will end a write that still runs.
    noise: float = 1
    dropped_at: float = math.inf
    # The service sets this to the number of records that the latency model charges for.
    charged_records: int = 0
    stored: bool = False
    _parsed: Any = None

    @property
    def bearer(self) -> str:
        scheme, _, token = self.headers.get("Authorization", "").partition(" ")
        return token.strip() if scheme.lower() == "bearer" else ""

    @property
    def user(self) -> str:
        return self.headers.get("on-behalf-of", "sandbox@example.com")

    def parse(self, shape: type[Body]) -> Body:
        if self._parsed is None:
            if not self.headers.get("Content-Type", "").startswith("application/json"):
                raise _problem(415, "Unsupported Media Type", "The body must be application/json")
            try:
                self._parsed = msgspec.json.decode(self.body, type=shape)
            except (ValueError, RecursionError) as error:
                raise _problem(400, "Bad Request", f"Failed to read request: {error}") from None
        parsed: Body = self._parsed
        return parsed

    def spared(self, fault: str, count: int) -> int:
        """How many of `count` items get through: all, unless this call suffers that fault."""
        return int(count * self.fault_share) if self.fault == fault else count

    async def last(self, seconds: float) -> None:
        """Waits until the call has been served for this long, so that the sandbox's own work is part of the latency."""
        if (remainder := self.started + seconds - time.monotonic()) > 0:
            await asyncio.sleep(remainder)


def _problem(status: int, title: str, detail: str) -> Refusal:
    return Refusal(status, body={"type": "about:blank", "title": title, "status": status, "detail": detail})


Handler = Callable[[Request], Reply | Awaitable[Reply]]


async def reply_of(handle: Handler, request: Request) -> Reply:
    try:
        result = handle(request)
        return result if isinstance(result, Reply) else await result
    except Refusal as refusal:
        return refusal.reply


def _id_in_path(request: Request) -> list[str]:
    return [request.arguments["id"]] if "id" in request.arguments else []


@dataclass(frozen=True)
class Route:
    """`path` is a regular expression whose named groups become arguments; `ids` tells what a call is about."""

    endpoint: str
    method: str
    path: str
    handle: Handler
    ids: Callable[[Request], list[str]] = _id_in_path
    public: bool = False
    meaningless_faults: Callable[[Request], list[str]] = lambda request: []
