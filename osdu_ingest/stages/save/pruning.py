"""Soft-deletes the records that a named load has withdrawn, as far as that is safe."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from osdu_ingest.common.batches import evenly
from osdu_ingest.common.json_text import decode, encode
from osdu_ingest.common.phrases import counted
from osdu_ingest.history.history import EventNote
from osdu_ingest.history.journal import record_in
from osdu_ingest.history.recorder import Recorder
from osdu_ingest.platform.storage import MAX_IDS_PER_READ, Holdings, StoredRecord
from osdu_ingest.records.files import as_loaded
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.records.ids import ID
from osdu_ingest.records.merging import changed_fields, inheriting
from osdu_ingest.stages.pipeline import Job
from osdu_ingest.stages.save.membership import Members
from osdu_ingest.stages.save.referrers import Link, links_from, stored_links
from osdu_ingest.stages.save.reversal import HIDDEN, Reversal, Step
from osdu_ingest.stages.save.survey import survey
from osdu_ingest.stages.save.trails import Trails
from osdu_ingest.state.load import Load, Outcome, State
from osdu_ingest.state.work_folder import RecordTexts

_HELD_BY_OTHER_NAMES = """
    SELECT id, min(name) FROM members WHERE name != ? AND id IN (SELECT value FROM json_each(?)) GROUP BY id
"""
_KNOWN = """
    SELECT id FROM (SELECT id, action, ending, max(ord) FROM events WHERE ending IS NOT 'refused' GROUP BY id)
    WHERE action != 'delete' OR ending IS NOT 'done'
"""


def prune(load: Load, texts: RecordTexts, members: Members, job: Job, recorder: Recorder | None) -> None:
    """For a load whose records all have their outcome. What happened is noted in its state."""
    assert job.history
    state = load.state
    state.not_pruned = _doubt_about(load)
    if state.not_pruned or not state.withdrawn:
        return
    withdrawn = Load(state=State(options=state.options))
    reversal = Reversal(withdrawn, job, recorder)
    reversal.add(survey(job, state.withdrawn, _Judge(Trails(job.history), members.name, state.withdrawn).steps))
    if going := reversal.to_delete():
        reversal.keep_targets(_links_of_those_that_stay(load, texts, going, job))
    count, most = (
        sum(bool(reversal.steps[index].seen) for index in reversal.to_delete().values()),
        load.options.max_prune,
    )
    if 100 * count > most * len(members.ids):
        state.not_pruned = (
            f"{count:,} of its {counted(len(members.ids), 'record')} would go, which is more than {most:g}%. "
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


class _Judge:
    def __init__(self, trails: Trails, name: str, ids: Sequence[str]) -> None:
        self._trails, self._history, self._name = trails, trails.history, name
        self._holders: dict[str, str] = dict(self._history.query(_HELD_BY_OTHER_NAMES, name, encode(ids).decode()))

    def steps(self, ids: Sequence[str], holdings: Holdings) -> list[Step]:
        return [self._step(record_id, trail, holdings) for record_id, trail in self._history.trails(ids).items()]

    def _step(self, record_id: str, trail: list[EventNote], holdings: Holdings) -> Step:
        stored = holdings.records.get(record_id)
        step, landed = Step.about(record_id, "", stored), self._trails.landed(trail, stored)
        step.deletes = True
        if record_id in holdings.hidden:
            return step.refuse(HIDDEN)
        if stored:
            reason = self._reason_to_keep(stored, landed)
            return step.refuse(Finding(Code.CHANGED_SINCE, "", reason)) if reason else step.describe(stored.content())
        if landed and (landed[-1].action, landed[-1].ending) == ("delete", "unindexed"):
            return step.repeating_delete(landed[-1], self._history.event(landed[-1]))
        return step.needless()

    def _reason_to_keep(self, stored: StoredRecord, landed: list[EventNote]) -> str | None:
        if not self._was_created_by_name(landed):
            return "No run of this name created it."
        if stored.id in self._holders:
            return f"It also belongs to the load {self._holders[stored.id]}."
        last = self._history.event(landed[-1])
        source = as_loaded(record_in(last.source) or {}, content := stored.content())
        if changed := changed_fields(inheriting(source, last.inherited), content):
            return f"Somebody else has changed it, at {', '.join(sorted(changed)[:5])}."
        return None

    def _was_created_by_name(self, landed: list[EventNote]) -> bool:
        trails = self._trails
        standing = trails.standing([note.order for note in landed])
        for note in reversed(landed):
            run = trails.run_of[note.order]
            if note.order in standing and not trails.undoes[run] and (note.is_new or note.action == "delete"):
                return note.is_new and trails.name_of[run] == self._name
        return False
