"""Decides for each record of a run whether it can be taken back, and to what."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from operator import attrgetter

from osdu_ingest.common.phrases import joined
from osdu_ingest.history.history import EventNote
from osdu_ingest.history.journal import Event, record_in
from osdu_ingest.platform.storage import Holdings
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.records.merging import changed_fields
from osdu_ingest.records.references import Record
from osdu_ingest.stages.save.baseline import are_same, is_as_sent
from osdu_ingest.stages.save.referrers import targets_of
from osdu_ingest.stages.save.reversal_steps import HIDDEN, Step
from osdu_ingest.stages.save.trails import Trails

_FIELDS_NAMED = 5
_LOST = Finding(Code.STORAGE_REFUSED, "", "Storage had lost the content that the run replaced.", "lost content")
_BETWEEN_ATTEMPTS = Finding(Code.CHANGED_SINCE, "", "The record was changed between two attempts of the run.")
_DELETED_LATER = """
    SELECT id FROM (SELECT id, action, max(ord) AS ord FROM events WHERE ending = 'done' AND ord > ? GROUP BY id)
    JOIN segments USING (ord) WHERE action = 'delete' AND run != ?
"""


class Judge:
    """Judges the records of one run. Attempts that share the run's id, as in Airflow, count as one run."""

    def __init__(self, trails: Trails, run: str, began: int) -> None:
        self._trails, self._history, self._run = trails, trails.history, run
        self._place = f"run {run}"  # for a record whose place in a source is not known
        self._deleted_later = {record_id for (record_id,) in self._history.query(_DELETED_LATER, began, run)}
        self._open_order = 0
        self._open_events: dict[str, Event] = {}

    def steps(self, ids: Sequence[str], holdings: Holdings) -> list[Step]:
        """One step for each id. It is quickest if the ids come in the order in which the run last wrote them."""
        trails = self._history.trails(ids)
        own = [note for trail in trails.values() for note in trail if self._trails.run_of[note.order] == self._run]
        events = self._events(own)
        return [self._step(record_id, trail, events, holdings) for record_id, trail in trails.items()]

    def _events(self, notes: list[EventNote]) -> dict[EventNote, Event]:
        """Goes through the journal once. Only what an earlier attempt left behind has to be looked up."""
        behind = [note for note in notes if note.order < self._open_order]
        events = dict(zip(behind, self._history.events(behind), strict=True))
        for note in sorted((note for note in notes if note not in events), key=attrgetter("order")):
            if note.order != self._open_order:
                self._open_order = note.order
                self._open_events = {event.id: event for event in self._history.events_at(note.order)}
            events[note] = self._open_events[note.id]
        return events

    def _step(
        self, record_id: str, trail: list[EventNote], own_events: Mapping[EventNote, Event], holdings: Holdings
    ) -> Step:
        trails, stored = self._trails, holdings.records.get(record_id)
        content = stored.content() if stored else None
        step = Step.about(record_id, self._place, stored, content)
        if record_id in holdings.hidden:
            return step.refuse(HIDDEN)
        landed = trails.landed(trail, stored)
        changes = [note for note in landed if note.action != "adopt"]
        standing = trails.standing([note.order for note in changes])
        own = [note for note in changes if note.order in standing and trails.run_of[note.order] == self._run]
        if not own:
            return self._after_earlier_undo(step, changes, landed, content)
        events = [own_events[note] for note in own]
        step.entry.section = events[-1].place or step.entry.section
        goal = record_in(events[0].before)
        if goal is None and not own[0].is_new:
            return step.refuse(_LOST)
        if are_same(goal, content):
            return step.needless()
        if not is_as_sent(events[-1], content):
            return step.refuse(self._changed(events[-1], content, changes[-1]))
        if not all(is_as_sent(one, record_in(later.before)) or _repeats(one, later) for one, later in pairwise(events)):
            return step.refuse(_BETWEEN_ATTEMPTS)
        if goal is None:
            step.deletes = True
            return step.describe(content or {})
        gone = self._deleted_later and self._deleted_later.intersection(targets_of(goal))
        if gone := gone and gone.difference(targets_of(content or {})):
            message = f"Its earlier content refers to {min(gone)}, which a later run deleted."
            return step.refuse(Finding(Code.CHANGED_SINCE, "", message))
        return _restoring(step, own[0], goal, landed)

    def _after_earlier_undo(
        self, step: Step, changes: list[EventNote], landed: list[EventNote], content: Record | None
    ) -> Step:
        """An earlier undo leaves nothing to do, unless Storage failed its request and may not have told Search."""
        run_of = self._trails.run_of
        if (
            not changes
            or changes[-1].ending != "unindexed"
            or self._trails.undoes[run_of[changes[-1].order]] != self._run
        ):
            return step.needless()
        undo = self._history.event(changes[-1])
        if not is_as_sent(undo, content):
            return step.needless()
        if (restored := record_in(undo.sent)) is None:
            return step.repeating_delete(changes[-1], undo)
        for note in reversed(changes):
            if run_of[note.order] == self._run and are_same(record_in(self._history.event(note).before), restored):
                step.repeats = True
                return _restoring(step, note, restored, landed)
        return step.needless()

    def _changed(self, event: Event, content: Record | None, latest: EventNote) -> Finding:
        run, sent = self._trails.run_of[latest.order], event.as_stored()
        is_ours = run != self._run and is_as_sent(self._history.event(latest), content)
        who = f"The run {run}" if is_ours else "Somebody else"
        if content is None:
            return Finding(Code.CHANGED_SINCE, "", f"{who} has deleted the record since.")
        if sent is None:
            return Finding(Code.CHANGED_SINCE, "", f"{who} has stored the record again since.")
        fields = sorted(changed_fields(sent, content))
        message = f"{who} has changed the record since, at {joined(fields, _FIELDS_NAMED)}."
        return Finding(Code.CHANGED_SINCE, fields[0], message)


def _restoring(step: Step, first: EventNote, goal: Record, landed: list[EventNote]) -> Step:
    earlier = [note for note in landed if note.order < first.order]
    step.content, step.source = first, earlier[-1] if earlier and earlier[-1].action != "delete" else None
    return step.describe(goal)


def _repeats(one: Event, later: Event) -> bool:
    return one.action == later.action == "delete" and one.version_before == later.version_before
