"""Reads many records side by side, and keeps only what is concluded from each."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from osdu_ingest.common.batches import evenly
from osdu_ingest.common.lookahead import Lookahead
from osdu_ingest.common.threads import Pool
from osdu_ingest.platform.storage import MAX_IDS_PER_READ, Holdings
from osdu_ingest.stages.pipeline import Job
from osdu_ingest.stages.save.long_integers import read_exactly
from osdu_ingest.state.meter import Step

Conclusion = TypeVar("Conclusion")

_MOST_READERS = 32  # each holds a parsed reply


def survey(
    job: Job, ids: Sequence[str], conclude: Callable[[Sequence[str], Holdings], list[Conclusion]]
) -> Iterator[Conclusion]:
    """`conclude` gets one batch of ids and records at a time, while the next batches are being read."""
    assert job.platform
    storage, done = job.platform.storage, 0
    with Pool(readers := min(storage.readers, _MOST_READERS)) as pool:
        reads = ((chunk, pool.submit(read_exactly, storage, chunk)) for chunk in evenly(ids, MAX_IDS_PER_READ))
        for chunk, read in Lookahead(reads, readers):
            with job.meter.step(Step.WAIT_FOR_STORAGE):
                holdings = read.result()
            yield from conclude(chunk, holdings)
            job.meter.progress("Reading", done := done + len(chunk), len(ids))
