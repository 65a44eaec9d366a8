"""Signs URLs and forms for the sandbox's own object store, and checks them."""

import hmac
import secrets
import time
from collections.abc import Mapping
from urllib.parse import quote, urlencode
from xml.sax.saxutils import escape

from osdu_ingest.sandbox.messages import STORE, Refusal, Reply, Request
from osdu_ingest.sandbox.settings import Settings

_OSDU_HEADERS = (
    *("Authorization", "data-partition-id", "on-behalf-of", "x-on-behalf-of"),
    *("correlation-id", "x-collaboration", "frame-of-reference"),
)


class StoreRefusal(Refusal):
    """An error in XML, as object stores give it."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(status, code, message)
        body = f"<Error><Code>{code}</Code><Message>{escape(message)}</Message></Error>"
        self.reply = Reply(status, body.encode(), "application/xml")


class Signatures:
    """A signature allows one action on one source, until it expires."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._key = secrets.token_bytes(32)

    def fields(self, action: str, source: str) -> dict[str, str]:
        expires = str(int((time.time() + self._settings.url_seconds) * 1000))
        return {"expires": expires, "sig": self._signature(action, source, expires)}

    def url(self, request: Request, action: str, source: str, name: str = "") -> str:
        """With `name`, the URL is that of a member of the collection `source`."""
        path = quote(source, safe="") + (f"/{quote(name)}" if name else "")
        return f"{store_url(request, action)}/{path}?{urlencode(self.fields(action, source))}"

    def check(self, request: Request, action: str, source: str, fields: Mapping[str, str]) -> None:
        if any(header in request.headers for header in _OSDU_HEADERS):
            raise StoreRefusal(400, "InvalidHeader", "A signed URL takes no OSDU headers")
        expires = fields.get("expires", "")
        if fields.get("sig") != self._signature(action, source, expires):
            raise StoreRefusal(403, "AuthenticationFailed", "The signature does not match")
        if time.time() * 1000 >= int(expires):
            code = "AuthenticationFailed" if self._settings.provider == "AZURE" else "AccessDenied"
            raise StoreRefusal(403, code, "Request has expired")

    def checked_source(self, request: Request, action: str) -> str:
        source = request.arguments["source"]
        self.check(request, action, source, request.query)
        return source

    def _signature(self, action: str, source: str, expires: str) -> str:
        return hmac.digest(self._key, repr((action, source, expires)).encode(), "sha256").hex()


def store_url(request: Request, action: str) -> str:
    return f"http://{request.headers['Host']}{STORE}{action}"
