"""Writes what differs from the platform, in dependency order."""

from osdu_ingest.errors import PlatformError, UsageError
from osdu_ingest.stages.pipeline import Job
from osdu_ingest.stages.save.saver import Saver
from osdu_ingest.state.load import Load
from osdu_ingest.state.meter import Step
from osdu_ingest.state.work_folder import RecordTexts


def run(load: Load, texts: RecordTexts, job: Job) -> None:
    """Safe to run again at any point, since what is stored is read first. A dry run writes nothing."""
    assert job.platform
    with job.meter.step(Step.COMPARE):
        saver = Saver(load, texts, job.platform, job.meter, job.stored_later)
    try:
        with job.meter.step(Step.WAIT_FOR_STORAGE):
            saver.run()
    except UsageError as error:  # it would claim that nothing was written
        raise PlatformError(str(error)) from None
