"""Calls to one OSDU service: headers, token, measurement and retries."""

import math
import time
import uuid
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

import requests

from osdu_ingest.errors import AccessDenied, Forbidden, Refusal, TransientError
from osdu_ingest.platform.concurrency import ConcurrencyLimit
from osdu_ingest.platform.credentials import Credentials
from osdu_ingest.platform.retries import Retries
from osdu_ingest.platform.transport import Reply, Transport, parse
from osdu_ingest.settings import PlatformSettings, Service
from osdu_ingest.state.meter import Call, Meter, is_write

_FRESH_TOKENS_TRIED = 6
_SPARE_CONNECTIONS = 80  # for uploads and their blocks above all; none is opened before it is needed
_DISPENSABLE_RETRY_SECONDS = 5
_DISPENSABLE_TIMEOUT_SECONDS = 20
_ROLES: dict[Service, str] = {
    "storage": "service.storage.viewer",
    "search": "service.search.user",
    "schema": "service.schema-service.viewers",
    "legal": "service.legal.user",
    "workflow": "service.workflow.creator",
    "dataset": "service.dataset.viewers",
}
_WRITING_ROLE = "service.storage.creator or service.storage.admin"


@dataclass(frozen=True)
class Operation:
    """One kind of call to one service."""

    service: Service
    name: str
    method: str
    limit: ConcurrencyLimit | None = None
    dispensable: bool = False  # the load can do without the answer, so it waits only briefly for one
    role: str | None = None  # if the service's reading role is not enough

    @property
    def writes_records(self) -> bool:
        return is_write(self.service, self.name)


_TOKEN_CHECK = Operation("storage", "get", "GET")


class Client:
    """Makes the calls of all services."""

    def __init__(self, settings: PlatformSettings, meter: Meter, on_secret: Callable[[str], None]) -> None:
        self.settings, self.meter, self.on_secret = settings, meter, on_secret
        self.retries = Retries(settings.retry_seconds, meter)
        self._brief_retries = Retries(min(settings.retry_seconds, _DISPENSABLE_RETRY_SECONDS), meter)
        self._brief_retries.abandoned = self.retries.abandoned
        self.harmless_id = f"{settings.partition}:master-data--Well:connection-test"  # for calls that only test access
        self.transport = Transport(settings.timeout_seconds, connections=3 * settings.concurrency + _SPARE_CONNECTIONS)
        self._credentials = Credentials(settings.auth, self.transport, on_secret)
        self._was_admitted = self._tokens_are_useless = self.is_read_only = False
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
        retries = self._brief_retries if operation.dispensable else self.retries
        return retries.run(operation.service, attempt, can_split)

    def attempt(self, operation: Operation, path: str, shape: type[Reply], body: bytes | None, records: int) -> Reply:
        """One try, apart from renewing a refused token. A 401 ends in AccessDenied, and a 403 in Forbidden."""
        if self.is_read_only and operation.writes_records:
            raise RuntimeError(f"A rehearsal tried to {operation.name} records on the platform.")
        with operation.limit.slot(records) if operation.limit else nullcontext():
            for _ in range(_FRESH_TOKENS_TRIED):
                self.retries.stop_if_abandoned()
                token = self._credentials.token()
                try:
                    return self._exchange(operation, path, shape, body, records, token)
                except Refusal as refusal:
                    # Saving tells by itself whether Storage refused a write for its records or for a role.
                    if refusal.status == 403 and not (operation.writes_records and refusal.from_service):
                        raise self._forbidden(operation, refusal) from None
                    if refusal.status != 401:
                        raise
                    denial = str(refusal)
                if not self._credentials.renewable or self._tokens_are_useless:
                    break
                if self._lacks_role(operation, token):
                    raise AccessDenied(f"{denial} Check that the caller has {self.role_for(operation)}.")
                self._credentials.discard(token)
        message = f"{denial} The token is wrong or has expired, or the caller lacks {self.role_for(operation)}."
        if self._credentials.renewable and self._was_admitted:
            raise TransientError(message)  # the same credentials have worked, so this is the platform's fault
        self._tokens_are_useless = True
        raise AccessDenied(message)

    def measured(
        self, service: str, operation: str, records: int, send: Callable[[], requests.Response]
    ) -> requests.Response:
        """Notes the exchange in the meter, however it ends."""
        started, status = time.time(), 0
        try:
            response = send()
            status = response.status_code
        except (Refusal, TransientError) as error:
            status = error.status or 0
            raise
        finally:
            self.meter.calls.append(Call(service, operation, started, time.time() - started, status, records))
        return response

    def _lacks_role(self, operation: Operation, token: str) -> bool:
        """All services but Storage answer 401 for a missing role too. So Storage is asked if a new token is good."""
        if operation.service == "storage" or not self._credentials.is_fresh_replacement(token):
            return False
        try:
            self._exchange(_TOKEN_CHECK, f"/records/{self.harmless_id}", object, None, 0, token)
        except Refusal as refusal:
            return refusal.status != 401
        except TransientError as error:
            raise TransientError(f"{operation.service.capitalize()} answered 401, and {error}") from None
        return True

    def _forbidden(self, operation: Operation, refusal: Refusal) -> Forbidden:
        advice = f"Check that the caller has {self.role_for(operation)}."
        if not refusal.from_service:
            advice = f"The answer came from a gateway or firewall, so check its rules. {advice}"
        elif "on-behalf-of" in self._headers:
            advice += " Acting for a user also needs users.datalake.delegation."
        return Forbidden(f"{refusal} {advice}", refusal.status, refusal.reason, refusal.message, refusal.from_service)

    def role_for(self, operation: Operation) -> str:
        """What the caller needs for it, in words for a message."""
        role = operation.role or (_WRITING_ROLE if operation.writes_records else _ROLES[operation.service])
        return f"the role {role} in the partition {self.settings.partition}"

    def _exchange(
        self, operation: Operation, path: str, shape: type[Reply], body: bytes | None, records: int, token: str
    ) -> Reply:
        who = operation.service.capitalize()
        url = self.settings.url_of(operation.service) + path
        request = requests.Request(
            operation.method, url, {**self._headers, "Authorization": f"Bearer {token}"}, data=body
        )
        most_seconds = _DISPENSABLE_TIMEOUT_SECONDS if operation.dispensable else math.inf
        send = partial(self.transport.send, who, request, most_seconds=most_seconds)
        response = self.measured(operation.service, operation.name, records, send)
        self._was_admitted = True
        return parse(who, response, shape)
