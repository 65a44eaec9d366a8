"""Sends writes when the pacer allows, and sees them through failures."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterable, Mapping

from osdu_ingest.common.event_loop import in_worker
from osdu_ingest.errors import PlatformError, Refusal, TransientError
from osdu_ingest.history.journal import Event
from osdu_ingest.history.recorder import Recorder
from osdu_ingest.pacing.pacer import Pacer, Slot
from osdu_ingest.platform.retries import PersistentServerError
from osdu_ingest.platform.services import Platform
from osdu_ingest.stages.save.comparer import Comparer
from osdu_ingest.stages.save.late_writes import LateWrites
from osdu_ingest.stages.save.outcomes import Outcomes
from osdu_ingest.stages.save.refusals import named_traits, undeleted_finding

_VERSION_IN_DRY_RUN = 1
_FAILURES_BEFORE_SPLITTING = 3


class TooLarge(Exception):
    """The pacer no longer allows a request of this size."""


class Sender:
    """Gets one request stored. Records come by index, each as the event that the history keeps of its write."""

    def __init__(
        self,
        platform: Platform,
        pacer: Pacer,
        comparer: Comparer,
        outcomes: Outcomes,
        recorder: Recorder | None,
        registering: set[int],
    ) -> None:
        """A record that is in `registering` when it is sent goes to the Dataset service instead of Storage."""
        self._registering, self._datasets = registering, platform.datasets
        self._recorder = recorder
        self.unanswered: set[int] = set()  # sent, and perhaps stored
        self.registrations: Counter[int] = Counter()  # how often each dataset was sent with its present path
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

    async def send(self, slot: Slot, events: Mapping[int, Event], divisible: bool, may_be_at_fault: bool) -> None:
        """The one point that every write passes. The history hears of it before it is sent, and of its end after.

        Raises Refusal, Unavailable and HistoryError; if `divisible`, TooLarge; if `may_be_at_fault`,
        PersistentServerError.
        """
        if self._recorder and (new := [each for each in events.values() if each.id not in self._recorder.open_events]):
            await self.record(new)
        backoff, successes, failures = self._retries.backoff("storage"), self.successes, 0
        while self._outcomes.pending(events):
            await self._wait_for_turn(slot)
            batch = {index: events[index] for index in self._outcomes.still_open(list(events))}
            if not batch:
                return
            if divisible and len(batch) > self._pacer.most_records(slot):
                raise TooLarge
            try:
                await self._write(slot, batch)
            except TransientError as error:
                if self.successes > successes:  # the platform is up, so this is no outage yet
                    backoff, successes = self._retries.backoff("storage"), self.successes
                if self._recorder and _may_be_unindexed(error):  # at once, in case the run is killed before it succeeds
                    self._recorder.suspect([event.id for event in batch.values()])
                    await self.record()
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

    def has_tried(self, index: int) -> bool:
        return index in self.unanswered or index in self._outcomes.unindexed

    async def record(self, events: Iterable[Event] = ()) -> None:
        """Raises HistoryError."""
        if self._recorder:
            await in_worker(self._recorder.journal.write, self._recorder.segment(events))
            self._recorder.written()

    async def _wait_for_turn(self, slot: Slot) -> None:
        if (pause := slot.not_before - time.monotonic()) > 0:
            await asyncio.sleep(pause)
        while not self._outage and not self._pacer.may_send(slot):
            self._room.clear()
            await self._room.wait()
        if self._outage:
            raise self._outage

    async def _write(self, slot: Slot, events: Mapping[int, Event]) -> None:
        texts = {index: event.content for index, event in events.items()}
        if self._outcomes.dry_run:
            self._note_stored(dict.fromkeys(texts, _VERSION_IN_DRY_RUN))
            return
        self._pacer.sent(slot, len(texts), time.monotonic())
        were_unanswered = self.unanswered.intersection(texts)
        self.unanswered.update(texts)
        try:
            versions = await self._request(events, texts)
        except asyncio.CancelledError:  # the run is being stopped, but Storage goes on with the request
            self.late_writes.expect(slot)
            raise
        except TransientError as error:
            self._note_failure(slot, texts, error)
            if not error.may_still_run:
                self.unanswered -= texts.keys() - were_unanswered
            raise
        except Refusal as refusal:
            self.unanswered -= texts.keys() - were_unanswered
            if any(sort == "parent" and self._outcomes.knows_parent(value) for sort, value in named_traits(refusal)):
                raise TransientError(f"{refusal} Yet Storage has confirmed that version.", refusal.status) from None
            raise
        self._note_answer(slot, texts)
        self._note_stored(versions)
        self.most_bytes_accepted = max(self.most_bytes_accepted, sum(map(len, texts.values())))

    async def _request(self, events: Mapping[int, Event], texts: Mapping[int, bytes]) -> Mapping[int, int | None]:
        """The events are all writes or all deletes. Gives the new version of each record that Storage dealt with."""
        indexes = {event.id: index for index, event in events.items()}
        if next(iter(events.values())).action != "delete":
            is_storage = self._registering.isdisjoint(events)
            self.registrations.update(() if is_storage else events.keys())
            attempt = self._storage.attempt_write if is_storage else self._datasets.attempt_register
            versions = await in_worker(attempt, list(indexes), list(texts.values()))
            return {index: versions[record_id] for record_id, index in indexes.items()}
        left = await in_worker(self._storage.attempt_delete, list(indexes))
        for record_id in left.keys() & indexes.keys():
            self._outcomes.reject(indexes[record_id], [undeleted_finding(left[record_id])])
            self.unanswered.discard(indexes[record_id])
        return {index: None for record_id, index in indexes.items() if record_id not in left}

    def _note_answer(self, slot: Slot, indexes: Iterable[int]) -> None:
        note = self._pacer.answered if self._registering.isdisjoint(indexes) else self._pacer.registered
        note(slot, time.monotonic())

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
            if _may_be_unindexed(error):
                self._outcomes.may_be_unindexed(texts)
        self._room.set()

    async def _settle(self, slot: Slot, late: Slot, events: Mapping[int, Event]) -> None:
        # Storage may hold a record from a write that failed before indexing it, and then reads prove nothing.
        telling = {index: bytes(events[index].sent) for index in events if index not in self._outcomes.unindexed}
        if landed := await self.late_writes.landed(late, telling, whole=len(telling) == len(events)):
            self._note_stored(landed)
        if len(landed) == len(events):
            self._note_answer(slot, events)
        self._pacer.ended(slot, time.monotonic())
        self._room.set()

    def _note_stored(self, versions: Mapping[int, int | None]) -> None:
        self._outcomes.written(versions)
        self._outcomes.registered(self._registering.intersection(versions))
        self.unanswered.difference_update(versions)
        self.successes += 1


def _may_be_unindexed(error: TransientError) -> bool:
    """Storage tells Search last, so a write that it fails may be stored and yet never be found."""
    return not error.may_still_run and (error.status or 0) >= 500
