"""What every call goes through: routing, the log, faults, credentials and latency."""

import asyncio
import re
import uuid
from urllib.parse import unquote

from osdu_ingest.sandbox.calls import Call, CallLog
from osdu_ingest.sandbox.messages import (
    Refusal,
    Reply,
    Request,
    Route,
    access_denied,
    error_reply,
    json_reply,
    reply_of,
)
from osdu_ingest.sandbox.settings import Settings
from osdu_ingest.sandbox.tokens import Tokens

_GATEWAY_PAGE = b"<html><head><title>Gateway</title></head><body><h1>No healthy upstream</h1></body></html>"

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

    async def answer(self, request: Request) -> Reply | None:
        """None stands for a broken connection."""
        route = self._find_route(request)
        if route is None:
            return error_reply(404, "Not Found", f"The sandbox does not serve {request.method} {request.path}")
        if route.endpoint == "stats":
            # Looking at the counters neither changes them nor fails.
            return await self._serve(route, request)
        call = Call(route.endpoint, request.headers, tuple(_ids(route, request)))
        faults = self._settings.faults
        if faults and (fault := faults.choose(call, self._tokens.is_renewable(request.bearer))):
            call.fault = request.fault = fault.kind
            request.fault_share = fault.share
        self._log.arrived(call)

        if faults and call.fault == "hang":
            await asyncio.sleep(faults.hang_seconds)
            return None
        if call.fault == "token-expiry":
            self._tokens.expire_renewable()
        reply = self._turn_away(request) or await self._serve(route, request)
        if call.fault == "lost-reply":
            return None
        reply.headers["correlation-id"] = request.headers.get("correlation-id") or str(uuid.uuid4())
        self._log.answered(call, reply.status)
        return reply

    def _find_route(self, request: Request) -> Route | None:
        for path, route in self._routes:
            if route.method == request.method and (match := path.fullmatch(request.path)):
                request.arguments = {name: unquote(value) for name, value in match.groupdict().items() if value}
                return route
        return None

    def _turn_away(self, request: Request) -> Reply | None:
        """The reply to a call that never reaches its service."""
        if request.fault == "throttle":
            return error_reply(429, "Too many requests", "Too many requests")
        if request.fault == "server-error":
            status = (500, 502, 503, 504)[int(request.fault_share * 4)]
            return error_reply(status, "Server error", "An unknown error has occurred.")
        if request.fault == "gateway-page":
            return Reply(200 if request.fault_share < 1 / 3 else 502, _GATEWAY_PAGE, "text/html")
        limit = self._settings.max_request_bytes
        if request.fault == "too-large" or (limit is not None and len(request.body) > limit):
            return error_reply(413, "Payload Too Large", "The request body is too large")
        return None

    async def _serve(self, route: Route, request: Request) -> Reply:
        if not route.public and (refusal := self._refuse_headers(route, request)):
            return refusal.reply
        reply = await reply_of(route.handle, request)
        if reply.status != 429:
            await request.last(self._settings.modelled_seconds(route.endpoint, request.charged_records))
        return reply

    def _refuse_headers(self, route: Route, request: Request) -> Refusal | None:
        if not self._tokens.accepts(request.bearer):
            return Refusal(401, "Unauthorized", "The bearer token is missing, unknown or expired")
        partition = request.headers.get("data-partition-id")
        if not partition:
            return Refusal(400, "Bad Request", "data-partition-id header is missing")
        if partition.lower() != self._settings.partition.lower():
            return access_denied()
        if "x-collaboration" in request.headers and route.endpoint.startswith("storage"):
            return Refusal(423, "Locked", "Feature is not enabled on this environment")
        return None


def _ids(route: Route, request: Request) -> list[str]:
    try:
        return route.ids(request)
    except Refusal:
        # The service gives this refusal when its turn comes.
        return []
