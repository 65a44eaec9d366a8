"""Keeps Storage's slots busy: reads run ahead, and each free slot gets the next batch.

All of saving runs as coroutines on one thread. Workers only make the calls, and hand their results back.
"""

import asyncio
from collections.abc import Container, Coroutine, Iterator
from math import ceil
from typing import Any

from osdu_ingest.common.event_loop import in_worker, run_coroutine
from osdu_ingest.errors import PlatformError
from osdu_ingest.platform.retries import Unavailable
from osdu_ingest.platform.services import Platform
from osdu_ingest.platform.storage import MAX_IDS_PER_READ
from osdu_ingest.stages.save.batch_writer import BatchWriter
from osdu_ingest.stages.save.comparer import Comparer
from osdu_ingest.stages.save.outcomes import Outcomes
from osdu_ingest.stages.save.schedule import Schedule
from osdu_ingest.stages.save.sender import Sender
from osdu_ingest.state.load import Load, Outcome
from osdu_ingest.state.meter import Meter
from osdu_ingest.state.work_folder import RecordTexts

_MAX_BYTES_PER_READ = 2**20
_MAX_BYTES_BEING_READ = 12 * 2**20  # parsed, the two copies can take twenty times as much
_FEWEST_WORTH_A_WRITE = 20  # a request itself costs Storage about as much as ten records


class Saver:
    """Decides what is read and written next."""

    def __init__(
        self, load: Load, texts: RecordTexts, platform: Platform, meter: Meter, stored_later: Container[str]
    ) -> None:
        self._entries, self._platform, self._meter = load.entries, platform, meter
        pending = list(load.having(Outcome.PENDING))
        self._outcomes = outcomes = Outcomes(load, texts, stored_later)
        self._schedule = Schedule(len(load.entries), pending, outcomes.needs, outcomes.parents)
        self._comparer = Comparer(load, texts, platform.storage)
        self._sender = Sender(platform, self._comparer, outcomes)
        self._writer = BatchWriter(texts, platform, self._comparer, outcomes, self._sender)
        self._total = self._unread = self._to_write = len(pending)
        self._done = self._reads = self._bytes_being_read = self._writes = 0
        self._tasks: set[asyncio.Task[None]] = set()
        self._outage: PlatformError | None = None
        self._halted = False

    def run(self) -> None:
        """Raises PlatformError if an outage leaves records pending."""
        run_coroutine(self._run(), workers=self._platform.storage.readers + self._platform.settings.concurrency)

    async def _run(self) -> None:
        chunks = self._read_chunks()
        while True:
            while not self._halted and self._may_read() and (chunk := next(chunks, None)):
                self._reads += 1
                self._bytes_being_read += self._size(chunk)
                self._start(self._read(chunk))
            while not self._halted and (batch := self._next_batch()):
                self._writes += 1
                self._start(self._write(batch))
            if not self._tasks:
                break
            ended, self._tasks = await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in ended:
                try:
                    task.result()
                except PlatformError as error:
                    self._note_outage(error)
            self._meter.progress("Saving", self._done, self._total)
        if not self._halted:
            await self._writer.finish()
        if self._outage:
            raise self._outage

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
            self._outcomes.compared(await in_worker(self._comparer.compare_as_read, chunk))
        finally:
            self._reads -= 1
            self._bytes_being_read -= self._size(chunk)
        to_write = set(self._outcomes.pending(chunk))
        for index in chunk:
            self._schedule.note(index, index in to_write)
        settled = len(chunk) - len(to_write)
        self._unread -= len(chunk)
        self._to_write -= settled
        self._done += settled

    async def _write(self, batch: list[int]) -> None:
        try:
            await self._writer.write(batch)
        finally:
            self._writes -= 1
        self._schedule.finish(batch)
        self._done += len(batch)

    def _next_batch(self) -> list[int]:
        schedule, slots = self._schedule, self._platform.storage.write_limit.limit
        free = slots - self._writes
        if free <= 0 or not schedule.ready:
            return []
        # Every slot gets the same number of equal batches, so that all of them end together.
        rounds = ceil(self._to_write / (slots * self._platform.settings.batch_size))
        size = min(
            max(ceil(self._to_write / (slots * rounds)), _FEWEST_WORTH_A_WRITE), self._platform.settings.batch_size
        )
        if self._unread and schedule.untaken < size * free:
            return []  # reads are quick, and a thin batch now would cost a request more
        share = max(ceil(schedule.ready / free), _FEWEST_WORTH_A_WRITE)
        return schedule.take(share, size, self._writer.most_bytes, lambda index: self._entries[index].size)

    def _note_outage(self, error: PlatformError) -> None:
        if not self._halted:
            self._outage = error
        # If other writes went through meanwhile, one batch is stuck and the rest can still be stored.
        if not (isinstance(error, Unavailable) and self._sender.last_success > error.since and not self._unread):
            self._halted = True
