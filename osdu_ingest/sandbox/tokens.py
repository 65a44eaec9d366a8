"""The identity provider: issues tokens for client credentials or a refresh token, and knows which tokens work."""

import base64
import math
import time
from urllib.parse import parse_qsl, unquote_plus

from osdu_ingest.sandbox.messages import Refusal, Reply, Request, Route, json_reply
from osdu_ingest.sandbox.settings import Settings, new_secret


class Tokens:
    """Issues, checks and expires tokens."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.client_id = "sandbox-client"
        self.client_secret = new_secret("secret")
        self.issued: list[str] = []
        self.static = new_secret("token")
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
        self.static = new_secret("token")
        self._expiries[self.static] = math.inf

    def _grant(self, request: Request) -> Reply:
        form = dict(parse_qsl(request.body.decode(errors="replace")))
        client_id, secret = _basic_credentials(request) or (form.get("client_id"), form.get("client_secret"))
        refreshes = form.get("grant_type") == "refresh_token"
        if client_id != self.client_id or (secret != self.client_secret and (secret or not refreshes)):
            raise Refusal(401, body={"error": "invalid_client", "error_description": "Wrong client id or secret"})
        if not refreshes and form.get("grant_type") != "client_credentials":
            raise Refusal(400, body={"error": "unsupported_grant_type"})
        renewal = self._redeem(form.get("refresh_token")) if refreshes else {}
        seconds = self._settings.token_seconds
        if "openid" in form.get("scope", "").split():
            # As with Keycloak in front of OSDU, the services take the id token alone.
            granted = {"access_token": self._issue(-math.inf), "id_token": self._issue(seconds)}
        else:
            granted = {"access_token": self._issue(seconds)}
        return json_reply({**granted, **renewal, "token_type": "Bearer", "expires_in": seconds})

    def _redeem(self, refresh_token: str | None) -> dict[str, str]:
        """Gives the part of the reply that holds the next refresh token, if there is one."""
        if refresh_token != self._settings.refresh_token:
            description = "The refresh token is unknown or has been used"
            raise Refusal(400, body={"error": "invalid_grant", "error_description": description})
        if not self._settings.rotate_refresh_tokens:
            return {}
        self._settings.refresh_token = new_secret("refresh")
        return {"refresh_token": self._settings.refresh_token}

    def _issue(self, seconds: float) -> str:
        token = new_secret("token")
        self._expiries[token] = time.monotonic() + seconds
        self.issued.append(token)
        return token


def _basic_credentials(request: Request) -> tuple[str, str] | None:
    scheme, _, encoded = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return None
    try:
        client_id, _, secret = base64.b64decode(encoded).decode().partition(":")
    except ValueError:
        return None
    return unquote_plus(client_id), unquote_plus(secret)
