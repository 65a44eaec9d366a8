"""When a write or a delete runs, and when reads and Search get to see it."""

import asyncio
from collections.abc import Awaitable, Callable

from osdu_ingest.sandbox.calls import CallLog
from osdu_ingest.sandbox.messages import Reply, Request, reply_of
from osdu_ingest.sandbox.search_index import SearchIndex
from osdu_ingest.sandbox.settings import Settings
from osdu_ingest.sandbox.store import Entry
from osdu_ingest.sandbox.write_slots import WriteSlots

# Late enough to expose a client that does not wait for the reply, and early enough for the commit to fit in.
_VISIBLE_AFTER_SHARE = 0.9
FAILURES_AFTER_STORING = ("partial-write", "not-indexed")


class WriteTiming:
    """Takes each write or delete through its slot and its modelled time."""

    def __init__(self, settings: Settings, index: SearchIndex, log: CallLog) -> None:
        self._settings = settings
        self._index = index
        self.slots = WriteSlots(settings, log)
        self.in_progress = 0

    async def in_a_slot(self, handle: Callable[[Request], Awaitable[Reply]], request: Request) -> Reply:
        self.in_progress += 1
        try:
            async with self.slots.held_by(request):
                reply = await reply_of(handle, request)
                if request.fault != "late-write":
                    await request.last(self._service_seconds(request))
                return reply
        finally:
            if not request.stored:
                self.in_progress -= 1

    def _service_seconds(self, request: Request) -> float:
        return self._settings.modelled_seconds("storage.write", request.charged_records) * request.noise

    async def wait_until_visible(self, request: Request) -> None:
        seconds = self._service_seconds(request)
        if request.started + seconds > request.dropped_at:
            await asyncio.Event().wait()  # until the gateway ends this write
        await request.last(request.hang_seconds if request.fault == "late-write" else seconds * _VISIBLE_AFTER_SHARE)

    def publish(self, entries: list[Entry], request: Request) -> None:
        if request.fault in FAILURES_AFTER_STORING:
            self._index.miss(entries)
        elif entries:
            self._index.delay(entries)
        request.stored = True
        self.in_progress -= 1
