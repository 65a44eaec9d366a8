"""The one retry policy: jittered, doubling waits, for a stated time from the first failure."""

import logging
import random
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from osdu_ingest.errors import PlatformError, TransientError
from osdu_ingest.state.meter import Meter

log = logging.getLogger(__name__)

Result = TypeVar("Result")

_FIRST_WAIT_SECONDS = 0.05
_LONGEST_WAIT_SECONDS = 8
_QUIET_ATTEMPTS = 3
_SERVER_ERRORS_BEFORE_SPLITTING = 3


class Unavailable(PlatformError):
    """The retries ran out."""


class PersistentServerError(PlatformError):
    """One request failed several times in a row, so its content may be the cause."""


class Backoff:
    """The waits between the attempts of one call."""

    def __init__(self, service: str, seconds: float, meter: Meter, can_split: bool) -> None:
        self._service, self._seconds, self._meter, self._can_split = service, seconds, meter, can_split
        self._failures = self._server_errors = 0
        self._first_failure = self._waited = 0.0

    def after(self, error: TransientError) -> float:
        """How long to wait. Raises Unavailable and, if the call can be split, PersistentServerError."""
        self._first_failure = self._first_failure or time.monotonic()
        self._failures += 1
        self._server_errors = self._server_errors + 1 if error.status == 500 else 0
        left = self._seconds - max(time.monotonic() - self._first_failure, self._waited)
        if left <= 0:
            raise Unavailable(f"{error} Gave up after {self._seconds:g} s of retries.") from None
        if self._can_split and self._server_errors >= _SERVER_ERRORS_BEFORE_SPLITTING:
            raise PersistentServerError(str(error)) from None
        self._meter.retries[self._service] += 1
        if self._failures > _QUIET_ATTEMPTS:
            log.warning("%s Retrying for up to %.0f s more.", error, left)
        ceiling = min(_FIRST_WAIT_SECONDS * 2 ** min(self._failures, 16), _LONGEST_WAIT_SECONDS)
        seconds = min(max(random.uniform(ceiling / 2, ceiling), error.retry_after), left)
        self._waited += seconds
        return seconds


class Retries:
    """Repeats failed calls until the time is up or the load is abandoned."""

    def __init__(self, seconds: float, meter: Meter) -> None:
        self._seconds, self._meter = seconds, meter
        self.abandoned = threading.Event()

    def run(self, service: str, attempt: Callable[[], Result], can_split: bool = False) -> Result:
        """Repeat `attempt` while it raises TransientError. Raises what `Backoff.after` does."""
        backoff = self.backoff(service, can_split)
        while True:
            try:
                return attempt()
            except TransientError as error:
                self.sleep(backoff.after(error))

    def backoff(self, service: str, can_split: bool = False) -> Backoff:
        return Backoff(service, self._seconds, self._meter, can_split)

    def sleep(self, seconds: float) -> None:
        self.abandoned.wait(seconds)
        self.stop_if_abandoned()

    def stop_if_abandoned(self) -> None:
        if self.abandoned.is_set():
            raise PlatformError("The load was stopped.")
