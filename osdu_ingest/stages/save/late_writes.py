"""Writes that got no answer from Storage, which may still be carrying them out."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import replace

from osdu_ingest.common.event_loop import in_worker
from osdu_ingest.pacing.pacer import Pacer, Slot
from osdu_ingest.platform.retries import Retries
from osdu_ingest.stages.save.comparer import Comparer

LEAST_WAIT_SECONDS = 1.0
_WAITS_PER_RECORD = 0.1  # used until the pace is measured; it is twice OSDU's published cost of a record
_LOOKS = 20  # how often a write is looked for while it is awaited
_MARGIN_AT_THE_END = 2


class LateWrites:
    """Waits for such a write to show up in reads, or until well after it should have."""

    def __init__(self, pacer: Pacer, comparer: Comparer, retries: Retries) -> None:
        self._pacer, self._comparer, self._retries = pacer, comparer, retries
        self._never_seen: list[Slot] = []

    @property
    def all_over_by(self) -> float:
        """By the monotonic clock, when none of the writes that never showed up can land any more."""
        return max((self._over_by(write, _MARGIN_AT_THE_END) for write in self._never_seen), default=0)

    def expect(self, slot: Slot) -> Slot:
        self._never_seen.append(write := replace(slot))
        return write

    async def landed(self, write: Slot, texts: Mapping[int, bytes], whole: bool) -> dict[int, int | None]:
        """The versions of those records that show up. `whole` is false if `texts` are only a part of the write."""
        stored: dict[int, int | None] = {}
        while True:
            is_last_look = time.monotonic() >= self._over_by(write)
            missing = [index for index in texts if index not in stored]
            # Looking for one record at a time spares a platform that is already slow.
            if missing and (is_last_look or await self._stored({missing[-1]: texts[missing[-1]]})):
                stored |= await self._stored({index: texts[index] for index in missing})
            if texts and len(stored) == len(texts):
                if whole:
                    self._never_seen.remove(write)
                # Records show a little before Storage has finished and its slot is free.
                await self._sleep_until(write.sent + self._pacer.expected_seconds(write.records))
                return stored
            if is_last_look:
                return stored
            await self._sleep_until(time.monotonic() + (self._over_by(write) - write.sent) / _LOOKS)

    async def outlast(self) -> None:
        """Wait until no write can land any more, since one that landed later could undo the next load."""
        await self._sleep_until(self.all_over_by)

    def _over_by(self, write: Slot, margin: float = 1) -> float:
        unmeasured = 0 if self._pacer.expected_seconds(1) else _WAITS_PER_RECORD * write.records
        return max(self._pacer.over_by(write, margin), write.sent + margin * LEAST_WAIT_SECONDS * (1 + unmeasured))

    async def _stored(self, texts: Mapping[int, bytes]) -> dict[int, int | None]:
        return await in_worker(self._comparer.landed, texts)

    async def _sleep_until(self, moment: float) -> None:
        while (left := moment - time.monotonic()) > 0:
            self._retries.sleep(0)  # raises once the load is abandoned
            await asyncio.sleep(min(left, 0.5))
