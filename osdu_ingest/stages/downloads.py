"""Finds the stored datasets whose files are absent or hold other bytes, by downloading them."""

from collections.abc import Iterator, Mapping
from concurrent.futures import as_completed

from osdu_ingest.common.batches import evenly
from osdu_ingest.common.json_text import decode
from osdu_ingest.common.threads import Pool
from osdu_ingest.platform.storage import MAX_IDS_PER_READ, Storage
from osdu_ingest.records.files import NOT_YET_UPLOADED, Upload, pointed_at_stored, store_path
from osdu_ingest.stages.pipeline import Job, recorded
from osdu_ingest.state.load import Load, Outcome
from osdu_ingest.state.meter import DOWNLOADING, Step
from osdu_ingest.state.stages import Stage
from osdu_ingest.state.work_folder import RecordTexts

_TITLE = "check stored files"
_DOWNLOADS_AT_ONCE = 16


def plan_reuploads(load: Load, job: Job) -> None:
    """Follows the check of references, and tells saving which files to send even if the stored checksum is theirs."""
    assert job.platform
    job.meter.begin(_TITLE, Step.DOWNLOAD)
    with recorded(load, Stage.CHECK, job):
        with RecordTexts(job.work, load) as texts, job.meter.step(Step.WAIT_FOR_STORAGE):
            claimed = list(_said_to_be_stored(load, texts, job.platform.storage))
        load.state.reupload = _faults(load, claimed, job)


def mark_damaged(load: Load, job: Job) -> None:
    """Follows the comparison with Storage. A record that is missing or differs keeps that outcome."""
    job.meter.begin(_TITLE, Step.DOWNLOAD)
    with recorded(load, Stage.SAVE, job):
        load.state.reupload = _faults(load, _datasets(load, Outcome.UNCHANGED), job)
        load.state.uploaded += load.state.reupload
        for index in load.state.reupload:
            load.state.outcomes[index] = Outcome.DIFFERENT


def _datasets(load: Load, outcome: Outcome) -> list[int]:
    return [index for index in load.state.uploads if load.state.outcomes[index] is outcome]


def _said_to_be_stored(load: Load, texts: RecordTexts, storage: Storage) -> Iterator[int]:
    """The datasets whose stored record has the checksums of our files. The others' files are sent anyway."""
    batches = list(evenly(_datasets(load, Outcome.PENDING), MAX_IDS_PER_READ))
    with Pool(storage.readers) as pool:
        reads = pool.map(storage.read, ([load.entries[index].id for index in batch] for batch in batches))
        for batch, holdings in zip(batches, reads, strict=True):
            for index, text in texts.many(batch).items():
                stored = holdings.records.get(load.entries[index].id)
                if stored and store_path(pointed_at_stored(decode(text), stored.content())) != NOT_YET_UPLOADED:
                    yield index


def _faults(load: Load, indexes: list[int], job: Job) -> dict[int, str]:
    assert job.platform
    uploads, download = load.state.uploads, job.platform.datasets.stored_checksums
    faults, done, total = {}, 0, sum(uploads[index].size for index in indexes)
    with Pool(_DOWNLOADS_AT_ONCE) as pool:
        downloads = {pool.submit(download, load.entries[index].id, uploads[index]): index for index in indexes}
        job.meter.progress(DOWNLOADING, done, total)
        for finished in as_completed(downloads):
            index = downloads[finished]
            if fault := _fault(uploads[index], finished.result()):
                faults[index] = fault
            done += uploads[index].size
            job.meter.progress(DOWNLOADING, done, total)
    return faults


def _fault(upload: Upload, checksums: Mapping[str, str | None]) -> str | None:
    wrong = [file for file in upload.files if checksums[file.name] != file.checksum]
    if not wrong:
        return None
    state = "is absent" if checksums[wrong[0].name] is None else "has other bytes"
    others = f" In all, {len(wrong):,} of the collection's files are absent or differ." * (len(wrong) > 1)
    return f"The platform's copy of {wrong[0].path} {state}.{others}"
