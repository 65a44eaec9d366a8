"""Calls to one OSDU service: headers, token, measurement and retries."""

import time
import uuid
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

import requests

from osdu_ingest.errors import PlatformError, Refusal, TransientError
from osdu_ingest.platform.concurrency import ConcurrencyLimit
from osdu_ingest.platform.credentials import Credentials
from osdu_ingest.platform.retries import Retries
from osdu_ingest.platform.transport import Reply, Transport, parse
from osdu_ingest.settings import PlatformSettings, Service
from osdu_ingest.state.meter import Call, Meter

_FRESH_TOKENS_TRIED = 6


@dataclass(frozen=True)
class Operation:
    """One kind of call to one service."""

    service: Service
    name: str
    method: str
    limit: ConcurrencyLimit | None = None


class Client:
    """Makes the calls of all services."""

    def __init__(self, settings: PlatformSettings, meter: Meter, on_secret: Callable[[str], None]) -> None:
        self.settings, self.meter, self.on_secret = settings, meter, on_secret
        self.retries = Retries(settings.retry_seconds, meter)
        self.transport = Transport(settings.timeout_seconds, connections=3 * settings.concurrency + 16)
        self._credentials = Credentials(settings.auth, self.transport, on_secret)
        self._was_admitted = False
        self._headers = {
            "Content-Type": "application/json",
            "data-partition-id": settings.partition,
            "correlation-id": settings.correlation_id or str(uuid.uuid4()),
        }
        user = settings.on_behalf_of
        if user and not user.endswith("@service.local") and not user.startswith("service-account-"):
            self._headers |= {"on-behalf-of": user, "x-on-behalf-of": user}

    def call(
        self,
        operation: Operation,
        path: str,
        shape: type[Reply],
        body: bytes | None = None,
        records: int = 0,
        can_split: bool = False,
    ) -> Reply:
        attempt = partial(self.attempt, operation, path, shape, body, records)
        return self.retries.run(operation.service, attempt, can_split)

    def attempt(self, operation: Operation, path: str, shape: type[Reply], body: bytes | None, records: int) -> Reply:
        """One try, apart from renewing a refused token."""
        with operation.limit.slot(records) if operation.limit else nullcontext():
            for _ in range(_FRESH_TOKENS_TRIED):
                if self.retries.abandoned.is_set():
                    raise PlatformError("The load was stopped.")
                token = self._credentials.token()
                try:
                    return self._exchange(operation, path, shape, body, records, token)
                except Refusal as refusal:
                    if refusal.status != 401:
                        raise
                    denial = str(refusal)
                if not self._credentials.renewable:
                    break
                self._credentials.discard(token)
        # Where the same credentials have worked before, fresh tokens that fail are the platform's fault.
        passing = self._credentials.renewable and self._was_admitted
        raise (TransientError if passing else PlatformError)(f"{denial} The token is wrong or has expired.")

    def _exchange(
        self, operation: Operation, path: str, shape: type[Reply], body: bytes | None, records: int, token: str
    ) -> Reply:
        who = operation.service.capitalize()
        url = self.settings.url_of(operation.service) + path
        request = requests.Request(
            operation.method, url, {**self._headers, "Authorization": f"Bearer {token}"}, data=body
        )
        started, status = time.time(), 0
        try:
            response = self.transport.send(who, request)
            status = response.status_code
        except (Refusal, TransientError) as error:
            status = error.status or 0
            raise
        finally:
            self.meter.calls.append(
                Call(operation.service, operation.name, started, time.time() - started, status, records)
            )
        self._was_admitted = True
        return parse(who, response, shape)
