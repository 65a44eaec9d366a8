"""What every call goes through: routing, the log, faults, credentials, latency and the timeout."""

import asyncio
import random
import re
import time
import uuid
from urllib.parse import unquote

from osdu_ingest.sandbox.calls import Call, CallLog
from osdu_ingest.sandbox.messages import (
    NOT_AUTHORIZED,
    Refusal,
    Reply,
    Request,
    Route,
    access_denied,
    error_reply,
    json_reply,
    reply_of,
)
from osdu_ingest.sandbox.schema import schema_refusal
from osdu_ingest.sandbox.settings import Settings, service_of
from osdu_ingest.sandbox.tokens import Tokens

INFO = Route(
    "info",
    "GET",
    "/api/(?P<service>storage/v2|search/v2|schema-service/v1|legal/v1|workflow/v1|dataset/v1)/info",
    lambda request: json_reply({"artifactId": request.arguments["service"].partition("/")[0], "version": "sandbox"}),
    public=True,
)


class Gateway:
    """Passes each request to its service."""

    def __init__(self, settings: Settings, routes: list[Route], tokens: Tokens, log: CallLog) -> None:
        self._settings = settings
        self._routes = [(re.compile(route.path), route) for route in routes]
        self._tokens = tokens
        self._log = log
        self._noisy_calls = 0
        # The loop holds its tasks weakly, and nobody waits for a write that has timed out.
        self._running: set[asyncio.Task[Reply | None]] = set()

    async def answer(self, request: Request) -> Reply | None:
        """Gives the reply, or None if the connection is to be broken."""
        route = self._find_route(request)
        if route is None:
            return error_reply(404, "Not Found", f"The sandbox does not serve {request.method} {request.path}")
        if route.endpoint == "stats":
            # Looking at the counters neither changes them nor fails.
            return await self._serve(route, request)
        call = Call(route.endpoint, request.headers, tuple(_ids(route, request)))
        self._choose_fault(route, request)
        call.fault, request.noise = request.fault, self._draw_noise()
        self._log.arrived(call)

        reply = await self._pass_on_in_time(route, request)
        if reply is None:
            return None
        reply.headers["correlation-id"] = request.headers.get("correlation-id") or str(uuid.uuid4())
        if reply.status == 429 and self._settings.retry_after is not None:
            reply.headers["Retry-After"] = self._settings.retry_after
        if request.fault == "drip":
            reply.seconds_per_byte = request.hang_seconds
        if request.fault == "broken-body":
            reply.broken_after = request.fault_share
        self._log.answered(call, reply.status)
        return reply

    def _choose_fault(self, route: Route, request: Request) -> None:
        if not (faults := self._settings.faults):
            return
        meaningless = route.meaningless_faults(request)
        if not self._tokens.is_renewable(request.bearer):
            meaningless.append("token-expiry")
        if fault := faults.choose(route.endpoint, meaningless):
            request.fault, request.fault_share, request.hang_seconds = fault.kind, fault.share, fault.hang_seconds

    def _draw_noise(self) -> float:
        if not (noise := self._settings.latency_noise):
            return 1
        self._noisy_calls += 1
        return 1 + random.Random(f"{self._settings.noise_seed}-{self._noisy_calls}").uniform(-noise, noise)

    async def _pass_on_in_time(self, route: Route, request: Request) -> Reply | None:
        is_late = request.fault == "late-write"
        timeout = 0 if is_late else self._settings.gateway_timeout
        # The object store is not behind the platform's gateway.
        if timeout is None or route.endpoint == "upload":
            return await self._pass_on(route, request)
        deadline = request.started + timeout
        drops = self._settings.timed_out_writes == "drop" and not is_late
        if drops:
            request.dropped_at = deadline
        work = asyncio.create_task(self._pass_on(route, request))
        self._running.add(work)
        work.add_done_callback(self._running.discard)
        await asyncio.wait([work], timeout=max(deadline - time.monotonic(), 0))
        # A write that was due in time must not look dropped because the sandbox itself was slow.
        if work.done() or (drops and request.stored):
            return await work
        if drops:
            work.cancel()
            await asyncio.wait([work])
        return _page(504, "504 Gateway Time-out")

    async def _pass_on(self, route: Route, request: Request) -> Reply | None:
        if request.fault == "hang":
            await asyncio.sleep(request.hang_seconds)
            return None
        if request.fault == "token-expiry":
            self._tokens.expire_renewable()
        reply = self._turn_away(request) or await self._serve(route, request)
        return None if request.fault == "lost-reply" else reply

    def _find_route(self, request: Request) -> Route | None:
        for path, route in self._routes:
            if route.method == request.method and (match := path.fullmatch(request.path)):
                request.arguments = {name: unquote(value) for name, value in match.groupdict().items() if value}
                return route
        return None

    def _turn_away(self, request: Request) -> Reply | None:
        """The reply to a call that never reaches its service."""
        if (text := self._settings.firewall_text) and text.encode() in request.body:
            return _page(403, "403 Forbidden")
        if request.fault == "throttle":
            return error_reply(429, "Too many requests", "Too many requests")
        if request.fault == "server-error":
            status = (500, 502, 503, 504)[int(request.fault_share * 4)]
            return error_reply(status, "Server error", "An unknown error has occurred.")
        if request.fault == "gateway-page":
            return _page(200 if request.fault_share < 1 / 3 else 502, "No healthy upstream")
        limit = self._settings.max_request_bytes
        if request.fault == "too-large" or (limit is not None and len(request.body) > limit):
            return error_reply(413, "Payload Too Large", "The request body is too large")
        return None

    async def _serve(self, route: Route, request: Request) -> Reply:
        if not route.public and (refusal := self._refuse_headers(route, request)):
            return refusal.reply
        reply = await reply_of(route.handle, request)
        if reply.status != 429:
            await request.last(self._settings.modelled_seconds(route.endpoint, request.charged_records) * request.noise)
        return reply

    def _refuse_headers(self, route: Route, request: Request) -> Refusal | None:
        if not self._tokens.accepts(request.bearer):
            return Refusal(401, "Unauthorized", "The bearer token is missing, unknown or expired")
        partition = request.headers.get("data-partition-id")
        if not partition:
            return Refusal(400, "Bad Request", "data-partition-id header is missing")
        service = service_of(route.endpoint)
        if partition.lower() != self._settings.partition.lower() or service in self._settings.missing_roles:
            return _missing_role(service)
        if "x-collaboration" in request.headers and service == "storage":
            return Refusal(423, "Locked", "Feature is not enabled on this environment")
        return None


def _page(status: int, heading: str) -> Reply:
    html = f"<html><head><title>Gateway</title></head><body><h1>{heading}</h1></body></html>"
    return Reply(status, html.encode(), "text/html")


def _missing_role(service: str) -> Refusal:
    if service == "storage":
        return access_denied()
    if service == "schema":
        return schema_refusal(401, "unauthorized", NOT_AUTHORIZED)
    return Refusal(401, "Unauthorized", NOT_AUTHORIZED)


def _ids(route: Route, request: Request) -> list[str]:
    try:
        return route.ids(request)
    except Refusal:
        # The service gives this refusal when its turn comes.
        return []
