"""Treats all parts as one load, and rejects what could not stand on the platform."""

from osdu_ingest.stages.check.duplicates import settle_duplicates
from osdu_ingest.stages.check.kept_ids import keep_earlier_ids
from osdu_ingest.stages.check.partial_lists import reject_partial_lists
from osdu_ingest.stages.check.references import ReferenceCheck
from osdu_ingest.stages.check.shared_files import reject_false_matches
from osdu_ingest.stages.check.warnings import reject_for_warnings, warn_of_unused_stamps
from osdu_ingest.stages.pipeline import Job
from osdu_ingest.state.load import Load
from osdu_ingest.state.meter import Step
from osdu_ingest.state.work_folder import RecordTexts


def run(load: Load, texts: RecordTexts, job: Job) -> None:
    with job.meter.step(Step.LINK):
        keep_earlier_ids(load, texts, job)
        by_id = settle_duplicates(load, texts, load.options.on_conflict)
        reject_false_matches(load)
        if job.platform:
            reject_partial_lists(load, texts, job.platform.storage)
        warn_of_unused_stamps(load)
        if load.options.strict:
            reject_for_warnings(load)
        ReferenceCheck(load, by_id, texts, job.meter).run(job.platform)
