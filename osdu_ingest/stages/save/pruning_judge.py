"""Decides for each record that has left a named load whether it may be deleted."""

from collections.abc import Sequence

from osdu_ingest.common.json_text import encode
from osdu_ingest.history.history import EventNote
from osdu_ingest.history.journal import record_in
from osdu_ingest.platform.storage import Holdings, StoredRecord
from osdu_ingest.records.files import as_loaded
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.records.merging import changed_fields, inheriting
from osdu_ingest.stages.save.reversal_steps import HIDDEN, Step
from osdu_ingest.stages.save.trails import Trails

_HELD_BY_OTHER_NAMES = """
    SELECT id, min(name) FROM members WHERE name != ? AND id IN (SELECT value FROM json_each(?)) GROUP BY id
"""


class PruningJudge:
    """A record may go only if this load alone created it and nobody else has changed it."""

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
