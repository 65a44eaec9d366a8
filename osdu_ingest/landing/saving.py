"""The save stage of one interval, kept in step with the ledger."""

from collections.abc import Sequence
from dataclasses import replace

from osdu_ingest.landing.ledger import Ledger
from osdu_ingest.stages.pipeline import Job, run_stage
from osdu_ingest.state.load import Load, Outcome
from osdu_ingest.state.stages import Stage


def save_interval(parts: Sequence[str], job: Job, ledger: Ledger) -> Load:
    load = job.work.read(parts, Stage.CHECK)
    accepted, dry_run = _ids(load, Outcome.PENDING), load.state.dry_run
    del load  # the stage reads its own copy
    stored_later = ledger.stored_later(accepted)
    with ledger.claiming(set() if dry_run else accepted) as released:
        saved = run_stage(Stage.SAVE, parts, replace(job, stored_later=stored_later))
        released |= _ids(saved, Outcome.REJECTED)  # not the pending ones: a write without a reply may have been applied
    return saved


def _ids(load: Load, outcome: Outcome) -> set[str]:
    return {load.entries[index].id for index in load.having(outcome)}
