"""Paces reads that many threads make."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from osdu_ingest.errors import TransientError
from osdu_ingest.pacing.pacer import read_pacer


class ConcurrencyLimit:
    """Makes each thread wait until the pacer has a slot for its call."""

    def __init__(self, most_in_flight: int) -> None:
        self._pacer = read_pacer(most_in_flight)
        self._changed = threading.Condition()

    @contextmanager
    def slot(self, records: int) -> Iterator[None]:
        pacer = self._pacer
        with self._changed:
            while not (slot := pacer.offer(sys.maxsize, time.monotonic())):
                self._changed.wait()
            pacer.hold(slot, 1)
            pacer.sent(slot, max(records, 1), time.monotonic())
            self._changed.notify()  # there may be room for the next one too
        note = pacer.ended
        try:
            yield
            note = pacer.answered
        except TransientError as error:
            note = pacer.throttled if error.status == 429 else note
            raise
        finally:
            with self._changed:
                note(slot, time.monotonic())
                pacer.release(slot, time.monotonic())
                self._changed.notify()
