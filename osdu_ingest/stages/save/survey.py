"""Reads many records side by side, and keeps only what is concluded from each."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from osdu_ingest.common.threads import Pool, evenly
from osdu_ingest.platform.storage import MAX_IDS_PER_READ, Holdings
from osdu_ingest.stages.pipeline import Job
from osdu_ingest.stages.save.comparer import read_exactly
from osdu_ingest.state.meter import Step

Conclusion = TypeVar("Conclusion")

_MOST_READERS = 32  # each holds a parsed reply


def survey(
    job: Job, ids: Sequence[str], conclude: Callable[[Sequence[str], Holdings], list[Conclusion]]
) -> Iterator[Conclusion]:
    """`conclude` runs on worker threads, with some of the ids each time."""
    assert job.platform
    storage, done = job.platform.storage, 0
    chunks = list(evenly(ids, MAX_IDS_PER_READ))
    with job.meter.step(Step.WAIT_FOR_STORAGE), Pool(min(storage.readers, _MOST_READERS)) as pool:
        conclusions = pool.map(lambda chunk: conclude(chunk, read_exactly(storage, chunk)), chunks)
        for chunk, concluded in zip(chunks, conclusions, strict=True):
            yield from concluded
            job.meter.progress("Reading", done := done + len(chunk), len(ids))
