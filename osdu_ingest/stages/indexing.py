"""Finds the stored records whose latest version Search does not show."""

import time
from collections.abc import Iterable
from functools import partial

from osdu_ingest.common.batches import evenly
from osdu_ingest.common.threads import Pool
from osdu_ingest.platform.search import MAX_IDS_PER_QUERY
from osdu_ingest.platform.services import Platform
from osdu_ingest.platform.storage import MAX_IDS_PER_READ
from osdu_ingest.stages.pipeline import Job, recorded
from osdu_ingest.state.load import Load, Outcome
from osdu_ingest.state.meter import Meter, Step
from osdu_ingest.state.stages import Stage

_TITLE = "compare with Search"
_FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 5


def plan_rewrites(load: Load, job: Job) -> None:
    """Follows the check of references, and tells saving which records to write even if they are unchanged."""
    job.meter.begin(_TITLE, Step.WAIT_FOR_SEARCH)
    with recorded(load, Stage.CHECK, job):
        load.state.rewrite = _unindexed(load, load.having(Outcome.PENDING), job, 0)


def mark_unindexed(load: Load, job: Job, wait_seconds: float) -> None:
    """Follows the comparison with Storage. A record that is missing or differs keeps that outcome."""
    job.meter.begin(_TITLE, Step.WAIT_FOR_SEARCH)
    with recorded(load, Stage.SAVE, job):
        for index in _unindexed(load, load.having(Outcome.UNCHANGED), job, wait_seconds):
            load.state.outcomes[index] = Outcome.UNINDEXED


def _unindexed(load: Load, indexes: Iterable[int], job: Job, wait_seconds: float) -> list[int]:
    assert job.platform
    candidates = list(indexes)
    with Pool(job.platform.storage.readers) as pool:
        awaited = _stored_versions([load.entries[index].id for index in candidates], job.platform, pool, job.meter)
        deadline, pause = time.monotonic() + wait_seconds, _FIRST_PAUSE_SECONDS
        stored = len(awaited)
        while True:
            is_last_round = time.monotonic() >= deadline  # so that each record has had the whole time
            for hits in pool.map(job.platform.search.latest_versions, evenly(list(awaited), MAX_IDS_PER_QUERY)):
                for record_id, version in hits.items():
                    if record_id in awaited and version >= awaited[record_id]:
                        del awaited[record_id]
                job.meter.progress("Waiting for Search (records)", stored - len(awaited), stored)
            if is_last_round or not awaited:
                return [index for index in candidates if load.entries[index].id in awaited]
            time.sleep(max(0, min(pause, deadline - time.monotonic())))
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)


def _stored_versions(ids: list[str], platform: Platform, pool: Pool, meter: Meter) -> dict[str, int]:
    versions: dict[str, int] = {}
    batches = list(evenly(ids, MAX_IDS_PER_READ))
    with meter.step(Step.WAIT_FOR_STORAGE):
        for done, holdings in enumerate(pool.map(partial(platform.storage.read, with_data=False), batches), 1):
            versions |= {record.id: record.version for record in holdings.records.values()}
            meter.progress("Reading versions (batches)", done, len(batches))
    return versions
