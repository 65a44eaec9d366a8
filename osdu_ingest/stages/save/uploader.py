"""Sends datasets' files ahead of their records, and gives each record the path of its file."""

import heapq
from collections.abc import Callable, Iterable, Mapping

from msgspec import Raw

from osdu_ingest.common.event_loop import in_worker
from osdu_ingest.common.json_text import decode, encode
from osdu_ingest.errors import UploadFailed
from osdu_ingest.history.journal import Event
from osdu_ingest.platform.uploads import UPLOADS_AT_ONCE
from osdu_ingest.records.files import PROPERTIES_PATH, with_store_path
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.stages.pipeline import Job
from osdu_ingest.stages.save.outcomes import Outcomes
from osdu_ingest.state.meter import ByteCount

# A file that is sent but not yet registered is known to this process alone, so a kill costs it.
_SHARE_THAT_MAY_WAIT = 0.03


class Uploader:
    """Knows which datasets are due, being sent, and sent. It belongs to the event loop's thread."""

    def __init__(self, outcomes: Outcomes, job: Job) -> None:
        assert job.platform
        self._outcomes, self._job, self._platform = outcomes, job, job.platform
        self._uploads = outcomes.uploads
        self._paths: dict[int, str] = {}
        self._due: list[tuple[int, int]] = []
        self._waiting: dict[int, int] = {}  # the bytes of each dataset that is sent, and in no batch yet
        self._bytes_waiting = self.running = self.bytes_to_send = 0
        self.bytes_sent = ByteCount()
        self.registering: set[int] = set()  # datasets in hand whose record points to a file in staging

    @property
    def has_work(self) -> bool:
        return bool(self._due or self.running)

    def enqueue(self, index: int, rank: int) -> bool:
        """False if the record need not wait, as nothing is sent in a dry run or an earlier task has sent the file."""
        if self._outcomes.dry_run or self._staged_earlier(index):
            return False
        heapq.heappush(self._due, (rank, index))
        self.bytes_to_send += self._uploads[index].size
        return True

    def next_due(self, is_idle: bool) -> int | None:
        has_room = self.running < UPLOADS_AT_ONCE and self._bytes_waiting <= _SHARE_THAT_MAY_WAIT * self.bytes_to_send
        if not self._due or not (has_room or is_idle):
            return None
        self.running += 1
        return heapq.heappop(self._due)[1]

    async def send_ahead(self, index: int) -> None:
        try:
            if self._outcomes.still_open([index]) and await self._send(index):
                self._waiting[index] = self._uploads[index].size
                self._bytes_waiting += self._waiting[index]
        finally:
            self.running -= 1

    def taken(self, batch: Iterable[int]) -> None:
        if self._waiting:
            self._bytes_waiting -= sum(self._waiting.pop(index, 0) for index in batch)

    async def point(self, events: Mapping[int, Event]) -> None:
        """Put the file's path into each record. One that was not known to need it has its file sent now."""
        for index in self._outcomes.still_open(list(events)):
            if not self._outcomes.dry_run:
                if index not in self._paths and not self._staged_earlier(index):
                    self.bytes_to_send += self._uploads[index].size
                    if not await self._send(index):
                        continue
                event = events[index]
                event.merged = Raw(encode(with_store_path(decode(event.sent), self._paths[index])))
            self.registering.add(index)

    def _staged_earlier(self, index: int) -> bool:
        if path := self._job.staged.get(self._outcomes.entries[index].id):
            self._paths[index] = path
        return bool(path)

    async def _send(self, index: int) -> bool:
        kind, folder = self._outcomes.entries[index].kind, self._job.files
        assert folder
        try:
            send = self._platform.uploads.send
            self._paths[index] = await in_worker(send, kind, self._uploads[index], folder, self.bytes_sent.add)
        except UploadFailed as error:
            self._outcomes.reject(index, [Finding(Code.UPLOAD_FAILED, PROPERTIES_PATH, str(error))])
        return index in self._paths


def in_turns(batch: list[int], needs: Mapping[int, list[int]], is_registered: Callable[[int], bool]) -> list[list[int]]:
    """The batch in groups for Storage and for the Dataset service by turns, each record after all that it needs."""
    turns: dict[int, int] = {}
    groups: dict[int, list[int]] = {}
    for index in batch:
        turn = max((turns.get(target, 0) for target in needs.get(index, ())), default=0)
        turns[index] = turn + (turn % 2 != is_registered(index))
        groups.setdefault(turns[index], []).append(index)
    return [groups[turn] for turn in sorted(groups)]
