"""Writes what differs from the platform, in dependency order."""

from osdu_ingest.stages.pipeline import Job
from osdu_ingest.stages.save.comparer import Comparer
from osdu_ingest.stages.save.membership import check_naming, named_load
from osdu_ingest.stages.save.outcomes import Outcomes
from osdu_ingest.stages.save.planner import Planner
from osdu_ingest.stages.save.pruning import prune
from osdu_ingest.stages.save.recording import recording
from osdu_ingest.stages.save.saver import Saver
from osdu_ingest.state.load import Load, Outcome
from osdu_ingest.state.meter import Step
from osdu_ingest.state.work_folder import RecordTexts


def run(load: Load, texts: RecordTexts, job: Job) -> None:
    """Safe to run again at any point, since what is stored is read first. A dry run writes nothing."""
    assert job.platform
    check_naming(load.options, job.history)
    with job.meter.step(Step.COMPARE), recording(load, job) as recorder, named_load(load, job, recorder) as members:
        planner = Planner(load, texts, Comparer(load.entries, job.platform.storage), job)
        Saver(Outcomes(load, load.having(Outcome.PENDING), texts, recorder), planner, texts, job, recorder).run()
        if load.options.prune and members:
            prune(load, texts, members, job, recorder)
