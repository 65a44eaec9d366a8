"""Opens and closes a run in the history."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import ceil

import msgspec

from osdu_ingest.errors import HistoryError
from osdu_ingest.history.journal import RunEnd
from osdu_ingest.history.recorder import Recorder
from osdu_ingest.stages.pipeline import Job
from osdu_ingest.state.load import Load
from osdu_ingest.state.meter import Step

_ENDS_WITH_LATE_WRITES = "SELECT end FROM runs WHERE json_extract(CAST(end AS TEXT), '$.late_seconds') > 0"


@contextmanager
def recording(load: Load, job: Job) -> Iterator[Recorder | None]:
    """A run that cannot write has no recorder."""
    state = load.state
    if not job.history or state.dry_run or not (state.inputs or state.undoes):
        yield None
        return
    _outlast_earlier_writes(job)
    options = load.options.model_dump(exclude_defaults=True)
    recorder = Recorder(job.history, job.run, options=options, inputs=state.inputs, undoes=state.undoes)
    state.run = job.run.id

    def end(status: str) -> None:
        late_seconds = max(recorder.late_writes_over_by - time.monotonic(), 0)
        recorder.write(end=RunEnd(ended=time.time(), status=status, counts=load.counts(), late_seconds=late_seconds))

    try:
        yield recorder
    except BaseException:
        with suppress(HistoryError):  # the first fault is the one to report
            end("unfinished")
        raise
    end(Load(state=msgspec.structs.replace(state, outage=None)).status())


def _outlast_earlier_writes(job: Job) -> None:
    """A run that was stopped may have left a write under way, which must not land over what this run stores."""
    assert job.history
    assert job.platform
    ends = (msgspec.json.decode(text, type=RunEnd) for (text,) in job.history.query(_ENDS_WITH_LATE_WRITES))
    # Another machine's clock may be ahead of ours, so an end in the future counts as now.
    seconds = max((end.late_seconds - max(time.time() - end.ended, 0) for end in ends), default=0)
    with job.meter.step(Step.WAIT_FOR_STORAGE):
        for waited in range(ceil(seconds)):
            job.meter.progress("Waiting for an earlier run's write (seconds)", waited, ceil(seconds))
            job.platform.client.retries.sleep(min(seconds - waited, 1))
