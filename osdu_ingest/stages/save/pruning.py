"""Soft-deletes the records that a named load has withdrawn, as far as that is safe."""

from collections.abc import Iterator, Mapping
from itertools import chain

from osdu_ingest.common.batches import evenly
from osdu_ingest.common.json_text import decode
from osdu_ingest.common.phrases import counted
from osdu_ingest.history.recorder import Recorder
from osdu_ingest.platform.storage import MAX_IDS_PER_READ
from osdu_ingest.records.findings import Code
from osdu_ingest.records.ids import ID
from osdu_ingest.stages.pipeline import Job
from osdu_ingest.stages.save.membership import Members
from osdu_ingest.stages.save.pruning_judge import PruningJudge
from osdu_ingest.stages.save.referrers import Link, links_from, stored_links
from osdu_ingest.stages.save.reversal import Reversal
from osdu_ingest.stages.save.survey import survey
from osdu_ingest.stages.save.trails import Trails
from osdu_ingest.state.load import Load, Outcome, State
from osdu_ingest.state.work_folder import RecordTexts

_KNOWN = """
    SELECT id FROM (SELECT id, action, ending, max(ord) FROM events WHERE ending IS NOT 'refused' GROUP BY id)
    WHERE action != 'delete' OR ending IS NOT 'done'
"""


def prune(load: Load, texts: RecordTexts, members: Members, job: Job, recorder: Recorder | None) -> None:
    """Call it once all records of the load have their outcome. What happened is noted in the load's state."""
    assert job.history
    state = load.state
    state.not_pruned = _doubt_about(load)
    if state.not_pruned or not state.withdrawn:
        return
    withdrawn = Load(state=State(options=state.options))
    reversal = Reversal(withdrawn, job, recorder)
    judge = PruningJudge(Trails(job.history), members.name, state.withdrawn)
    reversal.add(survey(job, state.withdrawn, judge.steps))
    if going := reversal.to_delete():
        reversal.keep_targets(_links_of_those_that_stay(load, texts, going, job))
    count = sum(bool(reversal.steps[index].seen) for index in reversal.to_delete().values())
    most = load.options.max_prune
    if 100 * count > most * len(members.ids):
        state.not_pruned = (
            f"Pruning would delete {count:,} of {counted(len(members.ids), 'record')}, which is more than {most:g}%. "
            "If the sources are complete, raise --max-prune."
        )
        return
    try:
        reversal.delete()
    finally:
        ids = state.withdrawn
        state.withdrawn = [ids[index] for index in withdrawn.having(Outcome.PENDING, Outcome.REJECTED)]
        state.pruned = [ids[index] for index in withdrawn.having(Outcome.DELETED)]
        state.kept = {ids[index]: findings[0].message for index, findings in sorted(withdrawn.state.findings.items())}
    members.change(left=(ids[index] for index in withdrawn.having(Outcome.DELETED, Outcome.UNCHANGED)))


def _doubt_about(load: Load) -> str | None:
    """Why a record that seems withdrawn may be in the sources after all."""
    if any(table.is_returned for table in load.state.tables):
        return "A file of rejected rows has only a part of its table, so the other rows would seem withdrawn."
    if unreadable := [note.source for note in load.state.files if note.finding]:
        return f"{unreadable[0]} could not be read, and may hold records that seem withdrawn."
    for index in load.having(Outcome.REJECTED):
        entry, codes = load.entries[index], {finding.code for finding in load.state.findings[index]}
        if entry.surrogate_key is not None or not ID.fullmatch(entry.id) or Code.INVALID_ID in codes:
            return f"The id of the rejected record at {entry.source} is unknown, so it may be one that seems withdrawn."
    return None


def _links_of_those_that_stay(load: Load, texts: RecordTexts, going: Mapping[str, int], job: Job) -> Iterator[Link]:
    assert job.history
    # An update may have kept references that others added, but in a dry run the platform cannot show the result.
    as_in_source = list(load.having(Outcome.CREATED, Outcome.UNCHANGED, *[Outcome.UPDATED] * load.state.dry_run))
    for some in evenly(as_in_source, MAX_IDS_PER_READ):
        yield from links_from(map(decode, texts.many(some).values()), going)
    in_load = (load.entries[index].id for index in load.having(Outcome.UPDATED, Outcome.SUPERSEDED))
    others = set(chain(in_load, (record_id for (record_id,) in job.history.query(_KNOWN))))
    others.difference_update(going, (load.entries[index].id for index in as_in_source))
    yield from stored_links(job, sorted(others), going)
