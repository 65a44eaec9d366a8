"""Sends an interval's files ahead of its save, and hands the save what was sent."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from osdu_ingest.landing.saving import Interval
from osdu_ingest.stages.pipeline import Job
from osdu_ingest.stages.save.forecast import datasets_to_register
from osdu_ingest.stages.upload.courier import Courier
from osdu_ingest.stages.upload.measures import UploadMeasures
from osdu_ingest.stages.upload.notes import Notes
from osdu_ingest.stages.upload.parcels import Parcel, parcels_of, worth_sending_ahead
from osdu_ingest.state.load import Load, Outcome
from osdu_ingest.state.stages import Stage


def plan_uploads(parts: Sequence[str], job: Job, interval: Interval) -> list[Parcel]:
    measures = UploadMeasures(job.work, parts)
    measures.clear()
    with measures.taken(job.meter):
        return _notes(job).unsent(worth_sending_ahead(_needed(parts, job, interval)))


def upload(parcels: Sequence[Parcel], parts: Sequence[str], job: Job, interval: Interval) -> list[Parcel]:
    """Gives those that this attempt has sent."""
    with UploadMeasures(job.work, parts).taken(job.meter):
        unsent = (notes := _notes(job)).unsent(parcels)
        if unsent and job.work.latest_stage(parts) is Stage.SAVE:  # the plan may be older than that save
            needed = set(_needed(parts, job, interval))
            unsent = [parcel for parcel in unsent if parcel in needed]
        courier = Courier(unsent, notes, job)
        courier.run()
    return courier.delivered


def save_with_staged(parts: Sequence[str], job: Job, save: Callable[[Job], Load]) -> Load:
    """A note serves one registration: Azure moves a collection out of staging, and a refusal may be the file's."""
    load, notes = job.work.read(parts, Stage.CHECK), _notes(job)
    ids = {index: load.entries[index].id for index in load.having(Outcome.PENDING) if index in load.state.uploads}
    staged = notes.staged(parcels_of(load, ids))
    del load  # the stage reads its own copy
    saved = save(replace(job, staged=staged))
    if not saved.state.dry_run:
        settled = (each for index, each in ids.items() if saved.state.outcomes[index] is not Outcome.PENDING)
        notes.spend([staged[each] for each in settled if each in staged])
    return saved


def _needed(parts: Sequence[str], job: Job, interval: Interval) -> list[Parcel]:
    load = job.work.read(parts, Stage.CHECK)
    if load.state.dry_run or load.state.outage or not load.state.uploads:
        return []
    later = interval.later(job, interval.ranking.of(load), keeps_claims=False)
    return parcels_of(load, datasets_to_register(load, replace(job, stored_later=later)))


def _notes(job: Job) -> Notes:
    assert job.platform
    return Notes(job.work, job.platform.settings.url)
