"""Sends datasets' files ahead of their records, and gives each record the path of its file."""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping

from msgspec import Raw

from osdu_ingest.common.event_loop import in_worker
from osdu_ingest.common.json_text import decode, encode
from osdu_ingest.errors import PlatformError, UploadFailed
from osdu_ingest.history.journal import Event
from osdu_ingest.platform.uploads import UPLOADS_AT_ONCE
from osdu_ingest.records.files import PROPERTIES_PATH, with_store_path
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.stages.pipeline import Job
from osdu_ingest.stages.save.outcomes import Outcomes
from osdu_ingest.stages.upload_tally import UploadTally

_MOST_REPEATED_UPLOADS = 5  # for one dataset


class Uploader:
    """Knows which datasets are due, being sent, and sent. It belongs to the event loop's thread."""

    def __init__(self, outcomes: Outcomes, job: Job) -> None:
        assert job.platform
        self._outcomes, self._job, self._platform = outcomes, job, job.platform
        self._uploads = outcomes.uploads
        self._paths: dict[int, str] = {}
        self._due: list[tuple[int, int]] = []
        self._waiting: dict[int, int] = {}  # the bytes of each dataset that is sent, and in no batch yet
        self._repeats: Counter[int] = Counter()
        self.running = 0
        self.tally = UploadTally()
        self.registering: set[int] = set()  # datasets in hand whose record points to a file in staging

    @property
    def has_work(self) -> bool:
        return bool(self._due or self.running)

    def enqueue(self, index: int, rank: int) -> bool:
        """False if the record need not wait, as nothing is sent in a dry run or an earlier task has sent the file."""
        if self._outcomes.dry_run or self._staged_earlier(index):
            return False
        heapq.heappush(self._due, (rank, index))
        self.tally.bytes_to_send += self._uploads[index].size
        return True

    def next_due(self, is_idle: bool) -> int | None:
        has_room = self.running < UPLOADS_AT_ONCE and not self.tally.has_too_much_at_risk
        if not self._due or not (has_room or is_idle):
            return None
        self.running += 1
        return heapq.heappop(self._due)[1]

    async def send_ahead(self, index: int) -> None:
        try:
            if self._outcomes.still_open([index]) and await self._send(index):
                self._waiting[index] = self._uploads[index].size
                self.tally.bytes_at_risk += self._waiting[index]
        finally:
            self.running -= 1

    def taken(self, batch: Iterable[int]) -> None:
        if self._waiting:
            self.tally.bytes_at_risk -= sum(self._waiting.pop(index, 0) for index in batch)

    async def point(self, events: Mapping[int, Event]) -> None:
        """Put the file's path into each record. One that was not known to need it has its file sent now."""
        for index in self._outcomes.still_open(list(events)):
            if not self._outcomes.dry_run:
                if index not in self._paths and not self._staged_earlier(index):
                    self.tally.bytes_to_send += self._uploads[index].size
                    if not await self._send(index):
                        continue
                event = events[index]
                event.merged = Raw(encode(with_store_path(decode(event.sent), self._paths[index])))
            self.registering.add(index)

    def was_sent_by_another_task(self, index: int) -> bool:
        return index not in self._repeats and self._outcomes.entries[index].id in self._job.staged

    async def send_again(self, index: int, event: Event) -> None:
        """For a dataset whose files have left staging before its record was stored. Raises PlatformError."""
        self._repeats[index] += 1
        if self._repeats[index] > _MOST_REPEATED_UPLOADS:
            raise PlatformError(
                f"The files of {event.id} were uploaded again {_MOST_REPEATED_UPLOADS} times, "
                "and each time the platform failed to store the record."
            )
        del self._paths[index]
        await self.point({index: event})

    def _staged_earlier(self, index: int) -> bool:
        if is_staged := self.was_sent_by_another_task(index):
            self._paths[index] = self._job.staged[self._outcomes.entries[index].id]
        return is_staged

    async def _send(self, index: int) -> bool:
        kind, folder = self._outcomes.entries[index].kind, self._job.files
        assert folder
        try:
            send = self._platform.uploads.send
            self._paths[index] = await in_worker(send, kind, self._uploads[index], folder, self.tally.bytes_sent.add)
        except UploadFailed as error:
            self._outcomes.reject(index, [Finding(Code.UPLOAD_FAILED, PROPERTIES_PATH, str(error))])
        return index in self._paths
