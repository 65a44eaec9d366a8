"""Writes what differs from the platform, in dependency order."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec

from osdu_ingest.errors import HistoryError, PlatformError, UsageError
from osdu_ingest.history.journal import RunEnd
from osdu_ingest.history.recorder import Recorder
from osdu_ingest.stages.pipeline import Job
from osdu_ingest.stages.save.saver import Saver
from osdu_ingest.state.load import Load
from osdu_ingest.state.meter import Step
from osdu_ingest.state.work_folder import RecordTexts


def run(load: Load, texts: RecordTexts, job: Job) -> None:
    """Safe to run again at any point, since what is stored is read first. A dry run writes nothing."""
    with job.meter.step(Step.COMPARE), _recording(load, job) as recorder:
        saver = Saver(load, texts, job, recorder)
        try:
            with job.meter.step(Step.WAIT_FOR_STORAGE):
                saver.run()
        except UsageError as error:  # it would claim that nothing was written
            raise PlatformError(str(error)) from None


@contextmanager
def _recording(load: Load, job: Job) -> Iterator[Recorder | None]:
    if not job.history or load.state.dry_run or not load.state.inputs:
        yield None
        return
    options = load.options.model_dump(exclude_defaults=True)
    recorder = Recorder(job.history, job.run, options=options, inputs=load.state.inputs)
    load.state.run = job.run.id

    def end(status: str) -> None:
        recorder.journal.write(recorder.segment(end=RunEnd(ended=time.time(), status=status, counts=load.counts())))

    try:
        yield recorder
    except BaseException:
        with suppress(HistoryError):  # the first fault is the one to report
            end("unfinished")
        raise
    end(Load(state=msgspec.structs.replace(load.state, outage=None)).status())
