"""Uploads one task's share of the files, and notes in the work folder where each one went."""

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
from osdu_ingest.stages.upload_tally import UploadTally

log = logging.getLogger(__name__)

_PROGRESS_SECONDS = 1


class Courier:
    """Only the calling thread starts uploads and writes notes, so sending never runs far ahead of the notes."""

    def __init__(self, parcels: Sequence[Parcel], notes: Notes, job: Job) -> None:
        self._due, self._notes, self._job = deque(parcels), notes, job
        self._tally = UploadTally(total_bytes(parcels))
        self._unnoted: list[Note] = []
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
                    if self._tally.has_too_much_at_risk:
                        self._write_notes()
                    self._tally.show_progress(self._job.meter)
        finally:
            self._write_notes()
        if self._outage:
            raise self._outage

    def _send(self, parcel: Parcel) -> Note:
        platform, folder, began = self._job.platform, self._job.files, time.time()
        assert platform
        assert folder
        source = platform.uploads.send(parcel.kind, parcel.upload, folder, self._tally.bytes_sent.add)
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
            self._tally.bytes_at_risk += parcel.upload.size
            self.delivered.append(parcel)

    def _write_notes(self) -> None:
        self._notes.add(self._unnoted)
        self._unnoted, self._tally.bytes_at_risk = [], 0
