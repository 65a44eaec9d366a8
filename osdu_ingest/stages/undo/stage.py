"""Takes a run back: deletes what it created, and restores what it updated or deleted."""

from osdu_ingest.common.garbage import rare_garbage_collection
from osdu_ingest.errors import PlatformError, UsageError
from osdu_ingest.history.recorder import Recorder
from osdu_ingest.history.run_ids import run_named
from osdu_ingest.stages.pipeline import STOPPED, Job
from osdu_ingest.stages.save.recording import recording
from osdu_ingest.stages.save.referrers import stored_links
from osdu_ingest.stages.save.reversal import Reversal
from osdu_ingest.stages.save.survey import survey
from osdu_ingest.stages.save.trails import Trails
from osdu_ingest.stages.undo.judge import Judge
from osdu_ingest.stages.undo.memberships import MembershipChanges
from osdu_ingest.state.load import Load, Outcome, State
from osdu_ingest.state.meter import Step

_CHANGED = """
    SELECT id FROM events WHERE ord IN (SELECT ord FROM segments WHERE run = ?)
    AND action != 'adopt' AND ending IS NOT 'refused' GROUP BY id ORDER BY max(ord), id
"""
_LOADED_SINCE = "SELECT id, ord FROM events WHERE ord > ? AND action != 'delete' AND ending IS NOT 'refused'"


def undo_run(run_id: str, job: Job, dry_run: bool) -> Load:
    """A unique start of the id will do. Raises UsageError. An outage or Ctrl-C is noted in the load's state."""
    assert job.platform
    if not job.history:
        raise UsageError("Undo needs the history, which holds what the run replaced.")
    job.meter.begin("undo", Step.COMPARE)
    load = Load(state=State(undoes=run_id, partition=job.platform.settings.partition, options={"dry_run": dry_run}))
    try:
        trails = Trails(job.history)
        load.state.undoes = run = run_named(run_id, trails.undoes, job.history.folder)
        with recording(load, job) as recorder, rare_garbage_collection():
            _take_back(run, trails, load, job, recorder)
    except PlatformError as error:
        load.state.outage = str(error)
    except KeyboardInterrupt:
        load.state.outage = STOPPED
        del load.entries[len(load.state.outcomes) :]  # it may have come between a record and its outcome
    load.state.measures.append(job.meter.measures())
    return load


def _take_back(run: str, trails: Trails, load: Load, job: Job, recorder: Recorder | None) -> None:
    """Restores come first, since they take away the references to what is then deleted."""
    began = min(order for order, its_run in trails.run_of.items() if its_run == run)
    reversal, memberships = Reversal(load, job, recorder), MembershipChanges(trails, run, recorder)
    changed = [record_id for (record_id,) in trails.history.query(_CHANGED, run)]
    reversal.add(survey(job, changed, Judge(trails, run, began).steps))
    memberships.rejoin([step.entry.id for step in reversal.steps if step.content and step.version is None])
    reversal.restore()
    if going := reversal.to_delete():
        staying = _loaded_since(run, began, trails) | _ids(load, Outcome.REJECTED)
        staying -= _ids(load, Outcome.PENDING, Outcome.RESTORED)
        reversal.keep_targets(stored_links(job, sorted(staying), going))
        reversal.delete()
    memberships.leave(_ids(load, Outcome.REJECTED))


def _loaded_since(run: str, began: int, trails: Trails) -> set[str]:
    later = {
        order for order, other in trails.run_of.items() if order > began and run not in (other, trails.undoes[other])
    }
    rows = trails.history.query(_LOADED_SINCE, min(later) - 1) if later else []
    return {record_id for record_id, order in rows if order in later}


def _ids(load: Load, *outcomes: Outcome) -> set[str]:
    return {load.entries[index].id for index in load.having(*outcomes)}
