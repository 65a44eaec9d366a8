"""Decides what each record needs, from three sides: what we last sent, the source now, and the platform now."""

import threading
from collections.abc import Container, Mapping, Sequence

from msgspec import Raw

from osdu_ingest.common.json_text import decode, encode, excerpt
from osdu_ingest.common.threads import Pool
from osdu_ingest.history.history import EventNote
from osdu_ingest.history.journal import NOTHING, Event, record_in
from osdu_ingest.history.tables import digest
from osdu_ingest.platform.storage import Holdings, StoredRecord
from osdu_ingest.records.changes import changes_between
from osdu_ingest.records.equality import ABSENT, differences
from osdu_ingest.records.files import NOT_YET_UPLOADED, as_loaded, pointed_at_stored, store_path, with_store_path
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.records.merging import changed_fields, inheriting, merge_without_history, value_of, with_fields
from osdu_ingest.records.references import Record
from osdu_ingest.schemas.catalog import Catalog
from osdu_ingest.stages.pipeline import Job
from osdu_ingest.stages.save.baseline import deleted_by_others, last_landed, latest_to_land
from osdu_ingest.stages.save.comparer import Comparer, Pair
from osdu_ingest.stages.save.plans import Plan
from osdu_ingest.state.load import Load, Outcome
from osdu_ingest.state.meter import Meter
from osdu_ingest.state.work_folder import RecordTexts

_HIDDEN = Finding(Code.NO_ACCESS, "/id", "A record with this id is stored, but you may not view it.", "view")
_BLOCKED = Finding(Code.NO_ACCESS, "/id", "A firewall in front of Storage blocks every read of this id.", "firewall")
_DELETED = Finding(Code.DELETED_ON_PLATFORM, "", "Somebody deleted this record after it was last loaded.")


class _Conflict(Exception):
    def __init__(self, findings: list[Finding]) -> None:
        self.findings = findings


class Planner:
    """Makes the plans of a load. It runs on worker threads, so it changes nothing itself."""

    def __init__(self, load: Load, texts: RecordTexts, comparer: Comparer, job: Job) -> None:
        assert job.platform
        self._entries, self._marks, self._texts = load.entries, load.state.stamp_marks, texts
        self._comparer, self._storage, self._history = comparer, job.platform.storage, job.history
        self._stored_later, self._rewrite = job.stored_later, frozenset(load.state.rewrite)
        self._kept_ids = frozenset(load.state.renames.values())  # these no longer follow from their content
        self._uploads, self._reupload = load.state.uploads, load.state.reupload
        options = load.options
        self._on_drift, self._stamps = options.on_drift, [] if options.overwrite else options.stamps
        self._catalog = Catalog(job.schemas or job.platform.schemas, Pool(1), Meter())
        self._catalog_lock = threading.Lock()

    def first_look(self, indexes: list[int]) -> dict[int, Plan]:
        """A new record gets no plan. One with ancestry stays pending, as its parents' versions are not yet known."""
        entries, holdings = self._entries, self._comparer.read(indexes)
        held = [index for index in indexes if entries[index].id in holdings.records]
        final = self._texts.many([index for index in held if not entries[index].open_parents])
        plans = self._plans(indexes, holdings, final)
        return {index: _plan_for(holdings.records[entries[index].id]) for index in held if index not in plans} | plans

    def last_look(self, texts: Mapping[int, bytes], held: Container[int]) -> dict[int, Plan]:
        """Plan again just before the write, since the first look may be many minutes old."""
        again = {index: text for index, text in texts.items() if index in held}
        plans = self._plans(list(again), self._comparer.read(again), again) if again else {}
        new = [index for index in texts if index not in plans]
        children = {index: decode(texts[index]) for index in new if self._history and b'"ancestry"' in texts[index]}
        inherited = self._comparer.inheritance(children)
        for index in new:
            entry = self._entries[index]
            plans[index] = Plan(
                event=Event(id=entry.id, place=entry.source, source=Raw(texts[index]), inherited=inherited.get(index)),
                sends_file=index in self._uploads,
            )
        return plans

    def _plans(self, indexes: list[int], holdings: Holdings, texts: Mapping[int, bytes]) -> dict[int, Plan]:
        ids = {self._entries[index].id: index for index in indexes}
        past = self._history.latest(list(ids)) if self._history else {}
        plans = {
            ids[each]: Plan(Outcome.REJECTED, findings=[_BLOCKED if each in holdings.blocked else _HIDDEN])
            for each in holdings.hidden
        }
        gone = {each: notes for each, notes in past.items() if each not in holdings.records and ids[each] not in plans}
        for each, notes in gone.items():
            if each in self._stored_later and notes[-1].action == "delete":  # a later interval has pruned it
                plans[ids[each]] = Plan(Outcome.SUPERSEDED)
        if gone and self._on_drift != "overwrite":
            for each in deleted_by_others(self._storage, gone, all_are_gone=len(gone) == len(past)):
                plans[ids[each]] = Plan(Outcome.REJECTED, findings=[_DELETED])
        for index, pair in self._comparer.pairs(holdings, self._pointed(texts, holdings)):
            stored = holdings.records[self._entries[index].id]
            try:
                plans[index] = self._plan(index, texts[index], pair, stored, past.get(stored.id, ()))
            except _Conflict as conflict:
                plans[index] = _plan_for(stored, Outcome.REJECTED)
                plans[index].findings = conflict.findings
        return plans

    def _pointed(self, texts: Mapping[int, bytes], holdings: Holdings) -> Mapping[int, bytes]:
        """Each upload gets a new path, so a dataset whose file is already stored keeps the stored path."""
        if not self._uploads:
            return texts
        stored = {index: holdings.records.get(self._entries[index].id) for index in texts if index in self._uploads}
        return dict(texts) | {
            index: encode(pointed_at_stored(decode(texts[index]), record.content()))
            for index, record in stored.items()
            if record
        }

    def _plan(self, index: int, text: bytes, pair: Pair, stored: StoredRecord, past: Sequence[EventNote]) -> Plan:
        if stored.id in self._stored_later:
            return _plan_for(stored, Outcome.SUPERSEDED)
        plan, is_damaged = _plan_for(stored), stored.data is None
        last = last_landed(self._history, past, pair.stored, stored.version) if self._history and past else None
        if last and last.ending is None:
            plan.confirms = last.order
        plan.unindexed = index in self._rewrite or bool(last and last.ending == "unindexed")
        keeps_to_source = pair.is_same or is_damaged or self._on_drift == "overwrite"
        merged = pair.source if keeps_to_source else self._merged(index, pair, stored, last)
        if sends_again := index in self._reupload and store_path(pair.source) == store_path(pair.stored):
            merged = with_store_path(merged, NOT_YET_UPLOADED)
        as_kept = inheriting(merged, pair.inherited)
        if plan.unindexed or sends_again or not (pair.is_same or not any(differences(as_kept, pair.stored))):
            if merged is not pair.source and any(differences(merged, pair.source)):
                self._require_sound(merged)
            else:
                merged = pair.source
            plan.changes = changes_between(pair.stored, as_kept)
            plan.event = self._event(index, text, pair, stored)
            plan.event.merged = NOTHING if merged is pair.source and index not in self._uploads else Raw(encode(merged))
            plan.sends_file = index in self._uploads and store_path(merged) == NOT_YET_UPLOADED
            plan.event.before = NOTHING if is_damaged else Raw(encode(pair.stored))
            return plan
        plan.outcome = Outcome.UNCHANGED if pair.is_same else Outcome.SUPERSEDED
        if self._history and not (last and last.digest == digest(text)):
            plan.event = self._event(index, text, pair, stored)
            plan.event.action = "adopt"
        return plan

    def _event(self, index: int, text: bytes, pair: Pair, stored: StoredRecord) -> Event:
        place, inherited = self._entries[index].source, dict(pair.inherited) if pair.inherited else None
        return Event(id=stored.id, place=place, source=Raw(text), inherited=inherited, version_before=stored.version)

    def _merged(self, index: int, pair: Pair, stored: StoredRecord, last: EventNote | None) -> Record:
        """The source, with the changes that others made on the platform. Raises _Conflict."""
        event = None
        if self._history and last and last.action != "delete":
            event = latest_to_land(self._history, last, pair.stored, stored.version)
        if not event or (base := record_in(event.source)) is None:
            stamped = [(stamp.block, stamp.key) for stamp in self._stamps if self._marks[index] & stamp.filled]
            is_derived = self._entries[index].surrogate_key is not None and stored.id not in self._kept_ids
            is_derived_and_edited = is_derived and stored.modified is not None
            merged = merge_without_history(pair.source, pair.stored, stamped, is_derived_and_edited)
            if self._on_drift == "reject" and (kept := changed_fields(merged, pair.source)):
                raise _Conflict([_drift_finding(field, None, pair) for field in sorted(kept)])
            return merged
        if index in self._uploads:
            base = as_loaded(base, pair.stored)
        theirs = changed_fields(inheriting(base, event.inherited), pair.stored)
        theirs &= changed_fields(inheriting(pair.source, pair.inherited), pair.stored)
        if disputed := theirs if self._on_drift == "reject" else theirs & changed_fields(base, pair.source):
            raise _Conflict([_drift_finding(field, base, pair) for field in sorted(disputed)])
        return with_fields(pair.source, theirs, pair.stored)

    def _require_sound(self, merged: Record) -> None:
        opening = "With the changes that others made on the platform,"
        if not merged.get("data"):
            raise _Conflict([Finding(Code.CHANGED_ON_PLATFORM, "/data", f"{opening} no data would be left.")])
        with self._catalog_lock:
            self._catalog.request(merged["kind"])
            verdicts = list(self._catalog.verdicts(merged["kind"], [(0, merged)]))
        if faults := [finding for verdict in verdicts for finding in verdict.findings]:
            broken = f"{opening} the record would break its schema."
            raise _Conflict(
                [
                    Finding(Code.CHANGED_ON_PLATFORM, each.path, f"{broken} {each.message}", each.subject)
                    for each in faults
                ]
            )


def _plan_for(stored: StoredRecord, outcome: Outcome = Outcome.PENDING) -> Plan:
    return Plan(outcome, version=stored.version, owners=stored.owners)


def _drift_finding(field: str, base: Record | None, pair: Pair) -> Finding:
    def shown(record: Record) -> str:
        return "nothing" if (value := value_of(record, field)) is ABSENT else excerpt(value, 300)

    before = f"The last load had {shown(base)}. " if base else ""
    message = f"{before}The platform now has {shown(pair.stored)}, and the source has {shown(pair.source)}."
    return Finding(Code.CHANGED_ON_PLATFORM, field, message, field)
