"""Storage's capacity for writes, and the queue in front of it."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from osdu_ingest.sandbox.calls import CallLog
from osdu_ingest.sandbox.messages import Refusal, Request
from osdu_ingest.sandbox.settings import Settings


class WriteSlots:
    """Lets a limited number of writes run, in the order of their arrival."""

    def __init__(self, settings: Settings, log: CallLog) -> None:
        self._settings = settings
        self._log = log
        self._busy = 0
        self._queue: deque[asyncio.Future[None]] = deque()
        self._scheduled: Sequence[tuple[float, int]] = ()

    @asynccontextmanager
    async def held_by(self, request: Request) -> AsyncIterator[None]:
        self._schedule_changes()
        if self._queue or self._busy >= self._settings.write_slots:
            if not self._settings.write_queue:
                raise Refusal(429, "Too many requests", "Storage has no free write slot")
            await self._wait_for_turn(request)
        else:
            self._busy += 1
            self._log.waited(0)
        try:
            yield
        finally:
            self._release()

    def notice_capacity(self) -> None:
        """May be called from any thread."""
        # The queue may be empty, or the server may have stopped.
        with suppress(IndexError, RuntimeError):
            self._queue[0].get_loop().call_soon_threadsafe(self._admit)

    async def _wait_for_turn(self, request: Request) -> None:
        joined, turn = time.monotonic(), asyncio.get_running_loop().create_future()
        self._queue.append(turn)
        # Another thread may have added slots just now, while the queue was still empty.
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if turn.cancelled():
                self._queue = deque(other for other in self._queue if other is not turn)
            else:
                self._release()
            raise
        finally:
            request.started = time.monotonic()
            self._log.waited(request.started - joined)

    def _release(self) -> None:
        self._busy -= 1
        self._admit()

    def _admit(self) -> None:
        while self._queue and self._busy < self._settings.write_slots:
            if not (turn := self._queue.popleft()).cancelled():
                self._busy += 1
                turn.set_result(None)

    def _schedule_changes(self) -> None:
        changes = self._settings.slot_changes
        if changes is self._scheduled:
            return
        self._scheduled = changes
        for seconds, slots in changes:
            if seconds > 0:
                asyncio.get_running_loop().call_later(seconds, self._change, changes, slots)
            else:
                self._change(changes, slots)

    def _change(self, schedule: Sequence[tuple[float, int]], slots: int) -> None:
        if schedule is self._settings.slot_changes:
            self._settings.write_slots = slots
