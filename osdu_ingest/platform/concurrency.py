"""Bounds the calls in flight, and finds the bound that the platform has below ours."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from osdu_ingest.errors import TransientError

_FIRST_PATIENCE = 24
_MOST_PATIENCE = 192


class ConcurrencyLimit:
    """After a 429 the limit falls. It is raised again one at a time, ever more rarely while that keeps failing."""

    def __init__(self, cap: int, opens_gradually: bool = False) -> None:
        self.limit = self._cap = cap
        self.opening_pause = 0.0  # long enough for a 429 to come back before more calls go out
        self._opened = min(2, cap) if opens_gradually else cap
        self._filled_at = 0.0
        self._in_flight = 0
        self._calm = 0  # successes since the limit last changed
        self._patience = _FIRST_PATIENCE // 2
        self._on_trial = True  # the present limit has not held yet
        self._changed = threading.Condition()

    @contextmanager
    def slot(self, records: int) -> Iterator[None]:
        self._enter()
        succeeded = throttled = False
        try:
            yield
            succeeded = True
        except TransientError as error:
            throttled = error.status == 429
            raise
        finally:
            with self._changed:
                self._in_flight -= 1
                if succeeded:
                    self._note_success()
                elif throttled:
                    self._note_throttling()
                self._changed.notify_all()

    def _enter(self) -> None:
        with self._changed:
            while self._in_flight >= min(self.limit, self._opened):
                if self._opened >= self.limit:
                    self._changed.wait()
                elif (pause := self._filled_at + self.opening_pause - time.monotonic()) > 0:
                    self._changed.wait(pause)
                else:
                    self._opened += max(1, self._opened // 2)
                    self._changed.notify_all()
            self._in_flight += 1
            self._filled_at = time.monotonic()

    def _note_success(self) -> None:
        self._calm += 1
        if self._on_trial and self._calm > self.limit:
            self._on_trial, self._patience = False, self.limit
        if self._calm >= self._patience and self.limit < self._cap:
            self.limit += 1
            self._calm, self._on_trial = 0, True

    def _note_throttling(self) -> None:
        if self._on_trial:
            self._patience = min(max(self._patience * 2, _FIRST_PATIENCE), _MOST_PATIENCE)
        self.limit = max(1, min(self.limit - 1, max(self._in_flight, min(self.limit, self._opened) // 2)))
        self._calm, self._on_trial = 0, False
