"""Sends writes when the pacer allows, and sees them through failures."""

import asyncio
import time
from collections.abc import Mapping

from osdu_ingest.common.event_loop import in_worker
from osdu_ingest.errors import PlatformError, Refusal, TransientError
from osdu_ingest.pacing.pacer import Pacer, Slot
from osdu_ingest.platform.retries import PersistentServerError
from osdu_ingest.platform.services import Platform
from osdu_ingest.stages.save.comparer import Comparer
from osdu_ingest.stages.save.late_writes import LateWrites
from osdu_ingest.stages.save.outcomes import Outcomes
from osdu_ingest.stages.save.refusals import named_traits

_VERSION_IN_DRY_RUN = 1
_FAILURES_BEFORE_SPLITTING = 3


class TooLarge(Exception):
    """The pacer no longer allows a request of this size."""


class Sender:
    """Gets one request stored. Records come as their texts by index."""

    def __init__(self, platform: Platform, pacer: Pacer, comparer: Comparer, outcomes: Outcomes) -> None:
        self._storage, self._retries = platform.storage, platform.client.retries
        self._pacer, self._outcomes = pacer, outcomes
        self.late_writes = LateWrites(pacer, comparer, self._retries)
        self.successes = self.most_bytes_accepted = 0
        self._room = asyncio.Event()
        self._outage: PlatformError | None = None

    def halt(self, outage: PlatformError) -> None:
        """Send nothing more."""
        self._outage = outage
        self._room.set()

    async def send(self, slot: Slot, texts: Mapping[int, bytes], divisible: bool, may_be_at_fault: bool) -> None:
        """Raises Refusal and Unavailable; if `divisible`, TooLarge; if `may_be_at_fault`, PersistentServerError."""
        backoff, successes, failures = self._retries.backoff("storage"), self.successes, 0
        while self._outcomes.pending(texts):
            await self._wait_for_turn(slot)
            batch = {index: texts[index] for index in self._outcomes.still_open(list(texts))}
            if not batch:
                return
            if divisible and len(batch) > self._pacer.most_records(slot):
                raise TooLarge
            try:
                await self._write(slot, batch)
            except TransientError as error:
                if self.successes > successes:  # the platform is up, so this is no outage yet
                    backoff, successes = self._retries.backoff("storage"), self.successes
                late = self.late_writes.expect(slot) if error.may_still_run else None
                pause = backoff.after(error)
                if late:
                    await self._settle(slot, late, batch)
                if not self._outcomes.pending(batch):
                    return
                failures += error.status not in (404, 429)
                if may_be_at_fault and failures >= _FAILURES_BEFORE_SPLITTING:
                    raise PersistentServerError(str(error)) from None
                await in_worker(self._retries.sleep, pause)
            finally:
                self._pacer.ended(slot, time.monotonic())
                self._room.set()

    async def _wait_for_turn(self, slot: Slot) -> None:
        if (pause := slot.not_before - time.monotonic()) > 0:
            await asyncio.sleep(pause)
        while not self._outage and not self._pacer.may_send(slot):
            self._room.clear()
            await self._room.wait()
        if self._outage:
            raise self._outage

    async def _write(self, slot: Slot, texts: Mapping[int, bytes]) -> None:
        """The one point that every write passes, before and after it is sent."""
        if self._outcomes.dry_run:
            self._note_stored(dict.fromkeys(texts, _VERSION_IN_DRY_RUN))
            return
        ids = [self._outcomes.entries[index].id for index in texts]
        self._pacer.sent(slot, len(texts), time.monotonic())
        try:
            versions = await in_worker(self._storage.attempt_write, ids, list(texts.values()))
        except TransientError as error:
            self._note_failure(slot, texts, error)
            raise
        except Refusal as refusal:
            if any(sort == "parent" and self._outcomes.knows_parent(value) for sort, value in named_traits(refusal)):
                raise TransientError(f"{refusal} Yet Storage has confirmed that version.", refusal.status) from None
            raise
        self._pacer.answered(slot, time.monotonic())
        self._note_stored({index: versions[record_id] for index, record_id in zip(texts, ids, strict=True)})
        self.most_bytes_accepted = max(self.most_bytes_accepted, sum(map(len, texts.values())))

    def _note_failure(self, slot: Slot, texts: Mapping[int, bytes], error: TransientError) -> None:
        now = time.monotonic()
        if error.may_still_run:
            # A gateway's deadline may also show as a 502 or a broken connection, after an unusually long silence.
            was_long = now - slot.sent > max(self._pacer.longest_answer, 1)
            self._pacer.cut_off(slot, now, timed_out=error.status == 504 or was_long)
            return
        if error.status == 429:
            self._pacer.throttled(slot, now)
        else:
            self._pacer.ended(slot, now)
            if error.status and error.status >= 500:
                self._outcomes.may_be_unindexed(texts)
        self._room.set()

    async def _settle(self, slot: Slot, late: Slot, texts: Mapping[int, bytes]) -> None:
        # Storage may hold a record from a write that failed before indexing it, and then reads prove nothing.
        telling = {index: text for index, text in texts.items() if index not in self._outcomes.unindexed}
        if landed := await self.late_writes.landed(late, telling, whole=len(telling) == len(texts)):
            self._note_stored(landed)
        (self._pacer.answered if len(landed) == len(texts) else self._pacer.ended)(slot, time.monotonic())
        self._room.set()

    def _note_stored(self, versions: Mapping[int, int]) -> None:
        self._outcomes.written(versions)
        self.successes += 1
