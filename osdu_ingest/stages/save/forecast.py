"""Tells which datasets saving would register with new files, without writing anything."""

from osdu_ingest.common.batches import evenly
from osdu_ingest.common.graph import spread
from osdu_ingest.common.threads import Pool
from osdu_ingest.platform.storage import MAX_IDS_PER_READ
from osdu_ingest.stages.pipeline import Job
from osdu_ingest.stages.save.comparer import Comparer
from osdu_ingest.stages.save.membership import check_naming
from osdu_ingest.stages.save.outcomes import Outcomes
from osdu_ingest.stages.save.planner import Planner
from osdu_ingest.stages.save.plans import Plan
from osdu_ingest.state.load import Load, Outcome
from osdu_ingest.state.work_folder import RecordTexts


def datasets_to_register(load: Load, job: Job) -> list[int]:
    """Compares the datasets, and all that they refer to, with the platform. This changes outcomes in `load`."""
    assert job.platform
    check_naming(load.options, job.history)
    storage = job.platform.storage
    with RecordTexts(job.work, load) as texts, Pool(storage.readers) as pool:
        outcomes = Outcomes(load, load.having(Outcome.PENDING), texts, None)
        datasets = outcomes.pending(load.state.uploads)
        at_stake = sorted({*datasets, *(needed for needed, _ in spread(datasets, outcomes.needs))})
        planner = Planner(load, texts, Comparer(load.entries, storage), job)
        plans: dict[int, Plan] = {}
        for some in pool.map(planner.first_look, map(list, evenly(at_stake, MAX_IDS_PER_READ))):
            plans |= some
        outcomes.planned(plans)
        return [index for index in outcomes.still_open(at_stake) if outcomes.needs_upload(index, plans)]
