"""Keeps Storage's slots busy: reads run ahead, and each free slot gets the next batch."""

from collections.abc import Callable, Container, Iterator
from concurrent.futures import Future
from functools import partial
from math import ceil
from queue import SimpleQueue
from typing import Any

from osdu_ingest.errors import PlatformError
from osdu_ingest.findings import Code, Finding
from osdu_ingest.linking.links import links_within
from osdu_ingest.load import Load, Outcome
from osdu_ingest.meter import Meter
from osdu_ingest.platform.retries import Unavailable
from osdu_ingest.platform.services import Platform
from osdu_ingest.platform.storage import MAX_IDS_PER_READ
from osdu_ingest.saving.comparer import Comparer, Comparison
from osdu_ingest.saving.outcomes import Outcomes
from osdu_ingest.saving.schedule import Schedule
from osdu_ingest.saving.writer import Writer
from osdu_ingest.threads import Pool
from osdu_ingest.work import RecordTexts

_MAX_BYTES_PER_READ = 2**20
_MAX_BYTES_BEING_READ = 12 * 2**20  # parsed, the two copies can take twenty times as much
_FEWEST_WORTH_A_WRITE = 20  # a request itself costs Storage about as much as ten records
_HIDDEN = Finding(Code.NO_ACCESS, "/id", "A record with this id is stored, but you may not view it.", "view")


class Dispatcher:
    def __init__(
        self, load: Load, texts: RecordTexts, platform: Platform, meter: Meter, stored_later: Container[str]
    ) -> None:
        self._load, self._platform, self._meter, self._stored_later = load, platform, meter, stored_later
        entries, pending = load.entries, list(load.having(Outcome.PENDING))
        by_id = {entries[index].id: index for index in pending}
        needs = links_within(load, pending, by_id)
        parents = {
            index: [by_id[parent] for parent in entries[index].open_parents if parent in by_id]
            for index in needs
            if entries[index].open_parents
        }
        self._schedule = Schedule(len(entries), pending, needs, parents)
        self._comparer = Comparer(load, texts, platform.storage)
        self._outcomes = Outcomes(load, texts, needs, self._comparer.stored_owners)
        self._writer = Writer(load, needs, platform, self._comparer, self._outcomes)
        self._total = self._unread = self._to_write = len(pending)
        self._done = self._reads = self._bytes_being_read = self._writes = 0
        self._finished: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._halted = False

    def run(self) -> None:
        storage, chunks = self._platform.storage, self._read_chunks()
        with Pool(storage.readers + self._platform.settings.concurrency) as pool:
            while True:
                while not self._halted and self._may_read() and (chunk := next(chunks, None)):
                    self._reads += 1
                    self._bytes_being_read += self._size(chunk)
                    self._start(pool, self._comparer.compare_first, chunk, self._after_read)
                while not self._halted and (batch := self._next_batch()):
                    self._writes += 1
                    self._start(pool, self._writer.write, batch, self._after_write)
                if not self._reads and not self._writes:
                    if not self._halted:
                        self._writer.finish()
                    return
                try:
                    self._finished.get()()
                except PlatformError as error:
                    self._note_outage(error)
                self._meter.progress("Saving", self._done, self._total)

    def _start(
        self, pool: Pool, work: Callable[[list[int]], Any], indexes: list[int], then: Callable[..., None]
    ) -> None:
        pool.submit(work, indexes).add_done_callback(lambda future: self._finished.put(partial(then, indexes, future)))

    def _may_read(self) -> bool:
        return self._reads < self._platform.storage.readers and self._bytes_being_read < _MAX_BYTES_BEING_READ

    def _size(self, chunk: list[int]) -> int:
        return sum(self._load.entries[index].size for index in chunk)

    def _read_chunks(self) -> Iterator[list[int]]:
        chunk: list[int] = []
        size = 0
        for index in self._schedule.order:
            chunk.append(index)
            size += self._load.entries[index].size
            if len(chunk) == MAX_IDS_PER_READ or size > _MAX_BYTES_PER_READ:
                yield chunk
                chunk, size = [], 0
        yield chunk

    def _after_read(self, chunk: list[int], future: Future[Comparison]) -> None:
        self._reads -= 1
        self._bytes_being_read -= self._size(chunk)
        comparison, state = future.result(), self._load.state
        for index in comparison.hidden:
            self._outcomes.reject(index, [_HIDDEN])
        for index, changes in comparison.changes.items():
            if self._load.entries[index].id in self._stored_later:
                self._outcomes.left_alone(index, Outcome.SUPERSEDED)
            elif not changes:
                self._outcomes.left_alone(index)
            elif state.dry_run:
                state.changes[index] = changes
        settled = 0
        for index in chunk:
            needs_writing = state.outcomes[index] is Outcome.PENDING
            self._schedule.note(index, needs_writing)
            settled += not needs_writing
        self._unread -= len(chunk)
        self._to_write -= settled
        self._done += settled

    def _after_write(self, batch: list[int], future: Future[None]) -> None:
        self._writes -= 1
        future.result()
        self._schedule.finish(batch)
        self._done += len(batch)

    def _next_batch(self) -> list[int]:
        schedule, slots = self._schedule, self._platform.storage.write_gate.limit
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
        return schedule.take(share, size, self._writer.most_bytes, lambda index: self._load.entries[index].size)

    def _note_outage(self, error: PlatformError) -> None:
        if not self._halted:
            self._load.state.outage = str(error)
        # If other writes went through meanwhile, one batch is stuck and the rest can still be stored.
        if not (isinstance(error, Unavailable) and self._writer.last_success > error.since and not self._unread):
            self._halted = True
