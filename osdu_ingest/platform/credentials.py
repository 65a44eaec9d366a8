"""Tokens: static, from OAuth2 client credentials or a refresh token, or from a cloud's workload identity."""

import math
import os
import threading
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import quote_plus

import requests

from osdu_ingest.errors import AccessDenied, Refusal, TransientError, UsageError
from osdu_ingest.platform.redaction import redacted_logs
from osdu_ingest.platform.transport import Transport, is_transient, parse
from osdu_ingest.settings import AuthSettings

Grant = tuple[str, float]
"""A token and the seconds for which it lasts."""

_SHARE_OF_LIFETIME_USED = 0.9
_FRESH_SECONDS = 60
_GOOGLE_SCOPES = "openid email profile"


class Credentials:
    """Keeps one token for all threads, and renews it before it expires or once it is refused."""

    def __init__(self, settings: AuthSettings, transport: Transport, on_secret: Callable[[str], None]) -> None:
        self._settings, self._transport, self._on_secret = settings, transport, on_secret
        self.renewable = settings.token is None
        self._token, self._renew_at = "", -math.inf
        self._was_refused = False  # the token in hand
        self._fresh_until = -math.inf
        self._denial: str | None = None  # sending a wrong secret again could lock the account
        self._lock = threading.Lock()

    def token(self) -> str:
        with self._lock:
            if self._denial:
                raise AccessDenied(self._denial)
            if time.monotonic() >= self._renew_at:
                self._renew()
            return self._token

    def discard(self, token: str) -> None:
        with self._lock:
            if token == self._token:
                self._renew_at, self._was_refused = -math.inf, True

    def is_fresh_replacement(self, token: str) -> bool:
        """Whether the token has only just replaced one that was refused."""
        with self._lock:
            return token == self._token and time.monotonic() < self._fresh_until

    def _renew(self) -> None:
        try:
            self._token, lifetime = self._grant()
        except AccessDenied as denial:
            self._denial = str(denial)
            raise
        except TransientError as error:
            error.may_still_run = False  # the call that needed the token was never sent
            raise
        self._on_secret(self._token)
        now = time.monotonic()
        self._renew_at = now + lifetime * _SHARE_OF_LIFETIME_USED
        self._fresh_until = now + _FRESH_SECONDS if self._was_refused else -math.inf
        self._was_refused = False

    def _grant(self) -> Grant:
        settings = self._settings
        if settings.token:
            return settings.token.get_secret_value(), math.inf
        if not settings.identity:
            return _oauth2(settings, self._transport, self._on_secret)
        try:
            with redacted_logs():
                return _azure(settings) if settings.identity == "azure" else _google(settings)
        except ImportError:
            raise UsageError(f"This identity needs the package's extra '{settings.identity}'.") from None


def _oauth2(settings: AuthSettings, transport: Transport, on_secret: Callable[[str], None]) -> Grant:
    assert settings.client_id
    who = "The token endpoint"
    secret, refresh_token = (
        each.get_secret_value() if each else None for each in (settings.client_secret, settings.latest_refresh_token)
    )
    form = {
        "grant_type": "refresh_token" if refresh_token else "client_credentials",
        "refresh_token": refresh_token,
        "scope": settings.scope or ("openid" if settings.token_field == "id_token" else None),
    }
    if settings.client_auth == "basic" and secret:
        client = quote_plus(settings.client_id), quote_plus(secret)  # as RFC 6749 asks, in 2.3.1
        request = requests.Request("POST", settings.token_url, data=form, auth=client)
    else:
        form |= {"client_id": settings.client_id, "client_secret": secret}
        request = requests.Request("POST", settings.token_url, data=form)
    if refresh_token:
        on_secret(refresh_token)
    secrets = [text for each in (secret, refresh_token) if each for text in (each, quote_plus(each))]
    try:
        reply = parse(who, transport.send(who, request, secrets=secrets), dict[str, Any])
    except Refusal as refusal:
        also = ", and that the refresh token is neither spent nor expired" if refresh_token else ""
        raise AccessDenied(f"{refusal} Check the client id, secret and scope{also}.") from None
    if refresh_token and isinstance(successor := reply.get("refresh_token"), str) and successor:
        on_secret(successor)
        settings.note_rotation(successor)
    if not isinstance(token := reply.get(settings.token_field), str) or not token:
        raise AccessDenied(f"{who} gave no {settings.token_field}; it gave {', '.join(reply)}.")
    try:
        return token, float(reply["expires_in"])
    except (KeyError, TypeError, ValueError):
        return token, math.inf  # it is renewed once it is refused


def _azure(settings: AuthSettings) -> Grant:
    from azure.core.exceptions import AzureError, ClientAuthenticationError
    from azure.identity import ManagedIdentityCredential, WorkloadIdentityCredential

    assert settings.scope
    # Not the default chain, which would fall back to whoever is signed in to a developer tool.
    identity = WorkloadIdentityCredential if os.environ.get("AZURE_FEDERATED_TOKEN_FILE") else ManagedIdentityCredential
    try:
        with identity(client_id=settings.client_id or os.environ.get("AZURE_CLIENT_ID"), retry_total=0) as credential:
            granted = credential.get_token(settings.scope)
    except (ValueError, OSError) as error:
        raise UsageError(f"The Azure identity is not set up: {error}") from None
    except ClientAuthenticationError as error:
        transient = is_transient(error.status_code or 0)
        raise (TransientError if transient else AccessDenied)(f"Azure gave no token: {error.message}") from None
    except AzureError as error:
        raise TransientError(f"Azure gave no token ({type(error).__name__}).") from None
    return granted.token, granted.expires_on - time.time()


def _google(settings: AuthSettings) -> Grant:
    from datetime import UTC

    import google.auth
    from google.auth.exceptions import GoogleAuthError, TransportError
    from google.auth.transport.requests import Request
    from google.oauth2 import id_token

    session, statuses = requests.Session(), [0]
    # The library's errors do not all tell an outage from a refusal.
    session.hooks["response"].append(lambda response, **_: statuses.append(response.status_code))
    credentials: Any
    try:
        if settings.token_field == "id_token":
            credentials = id_token.fetch_id_token_credentials(settings.scope)  # type: ignore[no-untyped-call]
        else:
            credentials, _ = google.auth.default(scopes=(settings.scope or _GOOGLE_SCOPES).split())
        credentials.refresh(Request(session))
    except GoogleAuthError as error:
        transient = isinstance(error, TransportError) or is_transient(statuses[-1])
        raise (TransientError if transient else AccessDenied)(f"Google gave no token: {error}") from None
    return credentials.token, credentials.expiry.replace(tzinfo=UTC).timestamp() - time.time()
