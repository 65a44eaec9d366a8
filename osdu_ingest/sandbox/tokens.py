"""The identity provider: issues tokens for OAuth2 client credentials, and knows which tokens work."""

import base64
import math
import secrets
import time
from urllib.parse import parse_qsl, unquote_plus

from osdu_ingest.sandbox.messages import Refusal, Reply, Request, Route, json_reply
from osdu_ingest.sandbox.settings import Settings


class Tokens:
    """Issues, checks and expires tokens."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.client_id = "sandbox-client"
        self.client_secret = _secret("secret")
        self.issued: list[str] = []
        self.static = _secret("token")
        self._expiries = {self.static: math.inf}
        self.routes = [Route("token", "POST", "/token", self._grant, public=True)]

    def accepts(self, token: str) -> bool:
        if token in self._expiries:
            return time.monotonic() < self._expiries[token]
        return bool(token) and (self._settings.tokens is None or token in self._settings.tokens)

    def is_renewable(self, token: str) -> bool:
        return token in self.issued

    def expire_renewable(self) -> None:
        self._expiries.update(dict.fromkeys(self.issued, -math.inf))

    def expire_all(self) -> None:
        self.expire_renewable()
        self._expiries[self.static] = -math.inf
        self.static = _secret("token")
        self._expiries[self.static] = math.inf

    def _grant(self, request: Request) -> Reply:
        form = dict(parse_qsl(request.body.decode(errors="replace")))
        client = _basic_credentials(request) or (form.get("client_id"), form.get("client_secret"))
        if client != (self.client_id, self.client_secret):
            raise Refusal(401, body={"error": "invalid_client", "error_description": "Wrong client id or secret"})
        if form.get("grant_type") != "client_credentials":
            raise Refusal(400, body={"error": "unsupported_grant_type"})
        seconds = self._settings.token_seconds
        if "openid" in form.get("scope", "").split():
            # As with Keycloak in front of OSDU, the services take the id token alone.
            granted = {"access_token": self._issue(-math.inf), "id_token": self._issue(seconds)}
        else:
            granted = {"access_token": self._issue(seconds)}
        return json_reply({**granted, "token_type": "Bearer", "expires_in": seconds})

    def _issue(self, seconds: float) -> str:
        token = _secret("token")
        self._expiries[token] = time.monotonic() + seconds
        self.issued.append(token)
        return token


def _secret(label: str) -> str:
    return f"sandbox-{label}-{secrets.token_hex(12)}"


def _basic_credentials(request: Request) -> tuple[str, str] | None:
    scheme, _, encoded = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return None
    try:
        client_id, _, secret = base64.b64decode(encoded).decode().partition(":")
    except ValueError:
        return None
    return unquote_plus(client_id), unquote_plus(secret)
