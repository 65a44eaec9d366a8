"""Keeps the token that a load's calls carry."""

import math
import threading
import time
from collections.abc import Callable

from osdu_ingest.errors import AccessDenied, TransientError, UsageError
from osdu_ingest.platform.grants import Grant, azure_grant, google_grant, oauth2_grant
from osdu_ingest.platform.redaction import redacted_logs
from osdu_ingest.platform.transport import Transport
from osdu_ingest.settings import AuthSettings

_SHARE_OF_LIFETIME_USED = 0.9
_FRESH_SECONDS = 60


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
            # The call that needed the token was never sent, and the status is not its service's.
            error.may_still_run, error.token_status, error.status = False, error.status, None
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
            return oauth2_grant(settings, self._transport, self._on_secret)
        try:
            with redacted_logs():
                return azure_grant(settings) if settings.identity == "azure" else google_grant(settings)
        except ImportError:
            raise UsageError(f"This identity needs the package's extra '{settings.identity}'.") from None
