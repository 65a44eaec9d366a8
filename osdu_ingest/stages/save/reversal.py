"""Deletes records or restores earlier content, through the machinery that saves a load."""

from collections.abc import Container, Iterable, Mapping, Sequence

from msgspec import Raw

from osdu_ingest.common.graph import spread
from osdu_ingest.common.json_text import decode, encode
from osdu_ingest.history.history import EventNote
from osdu_ingest.history.journal import NOTHING, Event
from osdu_ingest.history.recorder import Recorder
from osdu_ingest.records.changes import changes_between
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.stages.pipeline import Job
from osdu_ingest.stages.save.comparer import Comparer
from osdu_ingest.stages.save.long_integers import read_exactly
from osdu_ingest.stages.save.plans import Plan
from osdu_ingest.stages.save.referrers import Link, referred_to_by
from osdu_ingest.stages.save.reversal_outcomes import Deleting, Restoring
from osdu_ingest.stages.save.reversal_steps import HIDDEN, Step
from osdu_ingest.stages.save.saver import Saver
from osdu_ingest.state.links import links_within
from osdu_ingest.state.load import Load, Outcome

_CHANGED_MEANWHILE = Finding(Code.CHANGED_SINCE, "", "Somebody changed the record while this run was under way.")


class Reversal:
    """Carries out steps as the entries of a load of their own. It gives the Saver their plans and their texts."""

    def __init__(self, load: Load, job: Job, recorder: Recorder | None) -> None:
        assert job.platform
        assert job.history
        self._load, self._job, self._recorder = load, job, recorder
        self._storage, self._history = job.platform.storage, job.history
        self._comparer = Comparer(load.entries, self._storage)
        self.steps: list[Step] = []

    def add(self, steps: Iterable[Step]) -> None:
        for step in steps:
            self._load.entries.append(step.entry)
            self._load.state.outcomes.append(step.outcome)
            if step.finding:
                self._load.reject(len(self.steps), [step.finding])
            self.steps.append(step)

    def to_delete(self) -> dict[str, int]:
        pending = self._load.having(Outcome.PENDING)
        return {self.steps[index].entry.id: index for index in pending if self.steps[index].deletes}

    def keep_targets(self, links: Iterable[Link]) -> None:
        """Spare the records that these links lead to, and all that those refer to in turn."""
        going = {record_id: index for record_id, index in self.to_delete().items() if self.steps[index].seen}
        referrers: dict[int, str] = {}
        for referrer, target in links:
            if target in going:
                referrers.setdefault(going[target], referrer)
        for index, referrer_index in spread(referrers, links_within(self._load, going.values(), going)):
            referrers[index] = self.steps[referrer_index].entry.id
        for index, referrer in referrers.items():
            self._load.reject(index, [referred_to_by(referrer)])

    def restore(self) -> None:
        if indexes := [index for index in self._load.having(Outcome.PENDING) if not self.steps[index].deletes]:
            Saver(Restoring(self._load, indexes, self, self._recorder), self, self, self._job, self._recorder).run()

    def delete(self) -> None:
        if owners := {index: self.steps[index].owners for index in self.to_delete().values()}:
            Saver(Deleting(self._load, owners, self, self._recorder), self, self, self._job, self._recorder).run()

    def many(self, indexes: Sequence[int]) -> dict[int, bytes]:
        events = self._events({index: self.steps[index].content for index in indexes})
        return {index: bytes(events[index].before if index in events else NOTHING) for index in indexes}

    def first_look(self, indexes: list[int]) -> dict[int, Plan]:
        steps = [self.steps[index] for index in indexes]
        # Reading the journal just before the write would keep a write slot idle.
        self._history.fetch_ahead(note for step in steps for note in (step.content, step.source) if note)
        return {index: _plan_for(step) for index, step in zip(indexes, steps, strict=True)}

    def last_look(self, texts: Mapping[int, bytes], held: Container[int]) -> dict[int, Plan]:
        """Neither a write nor a delete checks a version, so each record is read once more just before."""
        holdings = read_exactly(self._storage, [self.steps[index].entry.id for index in texts])
        children = {index: decode(text) for index, text in texts.items() if self.steps[index].entry.open_parents}
        inherited, plans = self._comparer.inheritance(children), {}
        sources = self._events({index: self.steps[index].source for index in texts})
        for index, text in texts.items():
            step = self.steps[index]
            stored = holdings.records.get(step.entry.id)
            content = stored.content() if stored else None
            plan = plans[index] = _plan_for(step)
            if step.entry.id in holdings.hidden:
                plan.findings = [HIDDEN]
            elif step.deletes and step.seen and not stored:
                plan.outcome = Outcome.UNCHANGED
            elif not step.has_seen(content):
                plan.findings = [_CHANGED_MEANWHILE]
            elif step.deletes:
                before, version = (encode(content), stored.version) if stored else (text, step.version)
                plan.event = Event(id=step.entry.id, action="delete", before=Raw(before), version_before=version)
            else:
                plan.event = event = _restore_event(step, Raw(text), sources.get(index), inherited.get(index))
                if stored and content:
                    event.before, event.version_before = Raw(encode(content)), stored.version
                    plan.changes = changes_between(content, event.as_stored() or {})
        return plans

    def _events(self, notes: Mapping[int, EventNote | None]) -> dict[int, Event]:
        wanted = {index: note for index, note in notes.items() if note}
        return dict(zip(wanted, self._history.events(list(wanted.values())), strict=True)) if wanted else {}


def _restore_event(step: Step, content: Raw, earlier: Event | None, inherited: dict[str, list[str]] | None) -> Event:
    """The event carries the earlier source, so the next load acts as if that had been loaded last."""
    event = Event(id=step.entry.id, source=content, inherited=inherited)
    if earlier:
        event.place, event.source, event.merged = earlier.place, earlier.source, content
    return event


def _plan_for(step: Step) -> Plan:
    return Plan(version=step.version, owners=step.owners, unindexed=step.repeats)
