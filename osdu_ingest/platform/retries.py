"""The one retry policy: jittered, doubling waits, for a stated time from the first failure."""

import logging
import random
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type

from osdu_ingest.errors import PlatformError, TransientError
from osdu_ingest.meter import Meter

log = logging.getLogger(__name__)

Result = TypeVar("Result")

_FIRST_WAIT_SECONDS = 0.05
_LONGEST_WAIT_SECONDS = 8
_QUIET_ATTEMPTS = 3
_SERVER_ERRORS_BEFORE_SPLITTING = 3


class Unavailable(PlatformError):
    """The retries ran out."""

    def __init__(self, message: str, since: float) -> None:
        super().__init__(message)
        self.since = since  # on the monotonic clock


class PersistentServerError(PlatformError):
    """One request got 500 several times in a row, so its content may be the cause."""


class Retries:
    def __init__(self, seconds: float, meter: Meter) -> None:
        self._seconds, self._meter = seconds, meter
        self.abandoned = threading.Event()

    def run(self, service: str, attempt: Callable[[], Result], can_split: bool = False) -> Result:
        """Repeat `attempt` while it raises TransientError. With `can_split`, may raise PersistentServerError."""
        first_failure = 0.0
        server_errors = 0

        def wait(state: RetryCallState) -> float:
            nonlocal first_failure, server_errors
            error = state.outcome and state.outcome.exception()
            assert isinstance(error, TransientError)
            first_failure = first_failure or time.monotonic()
            server_errors = server_errors + 1 if error.status == 500 else 0
            left = first_failure + self._seconds - time.monotonic()
            if left <= 0 or self.abandoned.is_set():
                raise Unavailable(f"{error} Gave up after {self._seconds:g} s of retries.", first_failure) from None
            if can_split and server_errors >= _SERVER_ERRORS_BEFORE_SPLITTING:
                raise PersistentServerError(str(error)) from None
            self._meter.retries[service] += 1
            if state.attempt_number > _QUIET_ATTEMPTS:
                log.warning("%s Retrying for up to %.0f s more.", error, left)
            ceiling = min(_FIRST_WAIT_SECONDS * 2 ** min(state.attempt_number, 16), _LONGEST_WAIT_SECONDS)
            return min(max(random.uniform(ceiling / 2, ceiling), error.retry_after), left)

        return Retrying(retry=retry_if_exception_type(TransientError), wait=wait, sleep=self._sleep)(attempt)

    def _sleep(self, seconds: float) -> None:
        if self.abandoned.wait(seconds):
            raise PlatformError("The load was stopped.")
