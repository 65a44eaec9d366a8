"""Sends one task's parcels, and notes them as they arrive."""

import logging
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait

from osdu_ingest.common.phrases import printable
from osdu_ingest.common.threads import Pool
from osdu_ingest.errors import PlatformError, UploadFailed
from osdu_ingest.platform.uploads import UPLOADS_AT_ONCE
from osdu_ingest.stages.pipeline import Job
from osdu_ingest.stages.upload.notes import Note, Notes
from osdu_ingest.stages.upload.parcels import Parcel, total_bytes
from osdu_ingest.state.meter import UPLOADING, ByteCount

log = logging.getLogger(__name__)

_SHARE_THAT_MAY_BE_UNNOTED = 0.03  # of the bytes; a kill costs what is sent but not noted
_PROGRESS_SECONDS = 1


class Courier:
    """Only the calling thread starts uploads and writes notes, so sending never runs far ahead of the notes."""

    def __init__(self, parcels: Sequence[Parcel], notes: Notes, job: Job) -> None:
        self._due, self._notes, self._job = deque(parcels), notes, job
        self._bytes_to_send, self._bytes_sent = total_bytes(parcels), ByteCount()
        self._unnoted: list[Note] = []
        self._bytes_unnoted = 0
        self._outage: PlatformError | None = None
        self.delivered: list[Parcel] = []

    def run(self) -> None:
        """Raises PlatformError after an outage, once the uploads in flight have ended."""
        running: dict[Future[Note], Parcel] = {}
        try:
            with Pool(UPLOADS_AT_ONCE) as pool:
                while running or self._due:
                    while self._due and len(running) < UPLOADS_AT_ONCE:
                        parcel = self._due.popleft()
                        running[pool.submit(self._send, parcel)] = parcel
                    for ended in wait(running, _PROGRESS_SECONDS, FIRST_COMPLETED).done:
                        self._receive(running.pop(ended), ended)
                    if self._bytes_unnoted > _SHARE_THAT_MAY_BE_UNNOTED * self._bytes_to_send:
                        self._write_notes()
                    self._job.meter.progress(UPLOADING, self._bytes_sent.total, self._bytes_to_send)
        finally:
            self._write_notes()
        if self._outage:
            raise self._outage

    def _send(self, parcel: Parcel) -> Note:
        platform, folder, began = self._job.platform, self._job.files, time.time()
        assert platform
        assert folder
        source = platform.uploads.send(parcel.kind, parcel.upload, folder, self._bytes_sent.add)
        return Note(parcel.id, parcel.checksum, source, began)

    def _receive(self, parcel: Parcel, ended: Future[Note]) -> None:
        try:
            self._unnoted.append(ended.result())
        except UploadFailed as error:
            log.warning("%s", printable(f"{error} The save task will try {parcel.id} again."))
        except PlatformError as error:
            self._outage = self._outage or error
            self._due.clear()
        else:
            self._bytes_unnoted += parcel.upload.size
            self.delivered.append(parcel)

    def _write_notes(self) -> None:
        self._notes.add(self._unnoted)
        self._unnoted, self._bytes_unnoted = [], 0
