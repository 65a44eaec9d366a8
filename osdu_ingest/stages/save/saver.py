"""Keeps Storage's slots busy: reads run ahead, and each free slot gets the next batch.

All of saving runs as coroutines on one thread. Workers only make the calls, and hand their results back.
"""

import asyncio
import time
from collections.abc import Coroutine, Iterator
from math import ceil
from typing import Any

from osdu_ingest.common.event_loop import in_worker, run_coroutine
from osdu_ingest.errors import PlatformError, UsageError
from osdu_ingest.history.recorder import Recorder
from osdu_ingest.pacing.pacer import FEWEST_WORTH_A_REQUEST, Pacer, Slot, write_pacer
from osdu_ingest.platform.datasets import MAX_DATASETS_PER_REGISTRATION
from osdu_ingest.platform.storage import MAX_IDS_PER_READ
from osdu_ingest.platform.uploads import UPLOADS_AT_ONCE
from osdu_ingest.stages.pipeline import Job
from osdu_ingest.stages.save.batch_writer import BatchWriter
from osdu_ingest.stages.save.comparer import Comparer
from osdu_ingest.stages.save.in_hand import RecordsInHand
from osdu_ingest.stages.save.outcomes import Outcomes
from osdu_ingest.stages.save.plans import Plans, Texts
from osdu_ingest.stages.save.schedule import Schedule
from osdu_ingest.stages.save.sender import Sender
from osdu_ingest.stages.save.uploader import Uploader
from osdu_ingest.state.meter import Pacing, Step

_PROGRESS_SECONDS = 0.5
_MAX_BYTES_PER_READ = 2**20
_MAX_BYTES_BEING_READ = 12 * 2**20  # once parsed, source and stored copy take up to twenty times as much


def pacing_of(pacer: Pacer, seconds_held_up: float) -> Pacing:
    """What the report's verdict needs to know about the writes."""
    sizing, found_queue = pacer.sizing, pacer.latency.found_queue
    return Pacing(pacer.limit, pacer.most_in_flight, sizing.size, sizing.deadline, found_queue, seconds_held_up)


class Saver:
    """Decides what is read and written next."""

    def __init__(self, outcomes: Outcomes, planner: Plans, texts: Texts, job: Job, recorder: Recorder | None) -> None:
        assert job.platform
        self._platform = platform = job.platform
        self._entries, self._meter, self._recorder = outcomes.entries, job.meter, recorder
        self._outcomes, self._planner, pending = outcomes, planner, outcomes.indexes
        self._schedule = Schedule(len(self._entries), pending, outcomes.needs, outcomes.parents)
        comparer = Comparer(self._entries, platform.storage)
        self._pacer = write_pacer(platform.settings.concurrency, platform.settings.batch_size)
        if outcomes.dry_run:  # it sends nothing, so it need not start with small batches
            self._pacer.sizing.size = platform.settings.batch_size
        self._uploader = Uploader(outcomes, job)
        self._with_files: set[int] = set()  # datasets that are to be registered, as far as the first look can tell
        self._sender = Sender(platform, self._pacer, comparer, outcomes, recorder, self._uploader.registering)
        hand = RecordsInHand(texts, platform.storage, planner, outcomes, self._uploader)
        self._writer = BatchWriter(hand, platform, outcomes, self._sender, self._uploader)
        self._total = self._unread = self._to_write = len(pending)
        self._done = self._reads = self._bytes_being_read = 0
        self._held_up = False  # a slot is free, but every record waits for one that is being written
        self._seconds_held_up = 0.0
        self._tasks: set[asyncio.Task[None]] = set()
        self._outage: PlatformError | None = None

    def run(self) -> None:
        """Raises PlatformError if an outage leaves records pending."""
        pacer, late_writes = self._pacer, self._sender.late_writes
        try:
            with self._meter.step(Step.WAIT_FOR_STORAGE):
                run_coroutine(
                    self._run(), workers=self._platform.storage.readers + pacer.most_in_flight + UPLOADS_AT_ONCE
                )
        except UsageError as error:  # its exit code would claim that nothing was written
            raise PlatformError(str(error)) from None
        except PlatformError as error:
            if time.monotonic() < late_writes.all_over_by:
                error.args = (f"{error} Storage may still be carrying out a write that got no answer.",)
            raise
        finally:
            self._outcomes.give_up(self._sender.unanswered)
            if self._recorder:
                self._recorder.late_writes_over_by = late_writes.all_over_by
            self._meter.pacing = self._meter.pacing or pacing_of(pacer, self._seconds_held_up)

    async def _run(self) -> None:
        chunks = self._read_chunks()
        while True:
            while not self._outage and self._may_read() and (chunk := next(chunks, None)):
                self._reads += 1
                self._bytes_being_read += self._size(chunk)
                self._start(self._read(chunk))
            while not self._outage and self._start_a_write():
                pass
            while not self._outage and (index := self._uploader.next_due(is_idle=not self._tasks)) is not None:
                self._start(self._upload(index))
            if not self._tasks:
                break
            await self._wait_for_a_task()
            self._report_progress()
        if self._outage:
            raise self._outage
        await self._writer.finish(Slot(self._pacer.sizing.size))
        await self._sender.late_writes.outlast()

    def _report_progress(self) -> None:
        if self._uploader.has_work:
            self._uploader.tally.show_progress(self._meter)
        else:
            self._meter.progress(self._outcomes.ACTIVITY, self._done, self._total)

    async def _wait_for_a_task(self) -> None:
        started, most_seconds = time.monotonic(), _PROGRESS_SECONDS if self._uploader.running else None
        ended, self._tasks = await asyncio.wait(self._tasks, timeout=most_seconds, return_when=asyncio.FIRST_COMPLETED)
        self._seconds_held_up += (time.monotonic() - started) * self._held_up
        for task in ended:
            try:
                task.result()
            except PlatformError as error:
                self._outage = self._outage or error
                self._sender.halt(self._outage)

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(asyncio.create_task(work))

    def _may_read(self) -> bool:
        return self._reads < self._platform.storage.readers and self._bytes_being_read < _MAX_BYTES_BEING_READ

    def _size(self, chunk: list[int]) -> int:
        return sum(self._entries[index].size for index in chunk)

    def _read_chunks(self) -> Iterator[list[int]]:
        chunk: list[int] = []
        size = 0
        for index in self._schedule.order:
            chunk.append(index)
            size += self._entries[index].size
            if len(chunk) == MAX_IDS_PER_READ or size > _MAX_BYTES_PER_READ:
                yield chunk
                chunk, size = [], 0
        yield chunk

    async def _read(self, chunk: list[int]) -> None:
        try:
            self._outcomes.planned(plans := await in_worker(self._planner.first_look, chunk))
            if self._recorder and self._recorder.is_full:
                await self._sender.record()
        finally:
            self._reads -= 1
            self._bytes_being_read -= self._size(chunk)
        to_write = set(self._outcomes.pending(chunk))
        for index in chunk:
            if index in to_write and self._outcomes.needs_upload(index, plans):
                self._with_files.add(index)
                if self._uploader.enqueue(index, self._schedule.rank_of(index)):
                    continue
            self._schedule.note(index, index in to_write)
        settled = len(chunk) - len(to_write)
        self._unread -= len(chunk)
        self._to_write -= settled
        self._done += settled

    async def _upload(self, index: int) -> None:
        await self._uploader.send_ahead(index)
        is_pending = bool(self._outcomes.pending([index]))
        self._schedule.note(index, is_pending)
        self._to_write -= not is_pending
        self._done += not is_pending

    async def _write(self, slot: Slot, batch: list[int]) -> None:
        try:
            await self._writer.write(slot, batch)
        finally:
            self._pacer.release(slot, time.monotonic())
        self._schedule.finish(batch)
        self._done += len(batch)

    def _start_a_write(self) -> bool:
        schedule, slot = self._schedule, self._pacer.offer(self._to_write, time.monotonic())
        self._held_up = bool(slot and not slot.is_probe and not schedule.ready and schedule.untaken)
        if not slot or not schedule.ready:
            return False
        if self._unread and schedule.untaken < slot.size:
            return False  # reads are quick, and a thin batch now would cost a request more
        share = max(ceil(schedule.ready / max(self._pacer.free, 1)), FEWEST_WORTH_A_REQUEST)
        batch = schedule.take(
            share, slot.size, self._writer.most_bytes, lambda index: self._entries[index].size, self._with_files
        )
        self._uploader.taken(batch)
        slot.registers = len(batch) == MAX_DATASETS_PER_REGISTRATION and self._with_files.issuperset(batch)
        self._to_write -= len(batch)
        self._pacer.hold(slot, len(batch))
        self._start(self._write(slot, batch))
        return True
