"""Opens and closes a run in the history."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec

from osdu_ingest.errors import HistoryError
from osdu_ingest.history.journal import RunEnd
from osdu_ingest.history.recorder import Recorder
from osdu_ingest.stages.pipeline import Job
from osdu_ingest.state.load import Load


@contextmanager
def recording(load: Load, job: Job) -> Iterator[Recorder | None]:
    """A run that cannot write has no recorder."""
    state = load.state
    if not job.history or state.dry_run or not (state.inputs or state.undoes):
        yield None
        return
    options = load.options.model_dump(exclude_defaults=True)
    recorder = Recorder(job.history, job.run, options=options, inputs=state.inputs, undoes=state.undoes)
    state.run = job.run.id

    def end(status: str) -> None:
        recorder.journal.write(recorder.segment(end=RunEnd(ended=time.time(), status=status, counts=load.counts())))

    try:
        yield recorder
    except BaseException:
        with suppress(HistoryError):  # the first fault is the one to report
            end("unfinished")
        raise
    end(Load(state=msgspec.structs.replace(state, outage=None)).status())
