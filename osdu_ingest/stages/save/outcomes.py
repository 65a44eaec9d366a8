"""The one owner of what saving knows about each record, and the only place that decides its outcome."""

from collections.abc import Container, Iterable, Mapping

from osdu_ingest.common.graph import reverse, spread
from osdu_ingest.common.json_text import decode
from osdu_ingest.history.recorder import Recorder
from osdu_ingest.records.findings import Finding
from osdu_ingest.records.ids import reference_to, split_reference
from osdu_ingest.records.references import reference_paths
from osdu_ingest.stages.save.plans import Plan, Texts
from osdu_ingest.state.links import links_within
from osdu_ingest.state.load import Load, Outcome


class Outcomes:
    """Sets each record's outcome from Storage's answers, and passes a rejection or a delay on to dependants."""

    ACTIVITY = "Saving"
    CHANGED, ADDED = Outcome.UPDATED, Outcome.CREATED  # for a record that was stored before, and for one that was not

    def __init__(self, load: Load, indexes: Iterable[int], texts: Texts, recorder: Recorder | None) -> None:
        self._load, self._texts, self._recorder = load, texts, recorder
        self.indexes = list(indexes)
        self.entries, self.dry_run = load.entries, load.state.dry_run
        self.uploads = load.state.uploads
        by_id = {load.entries[index].id: index for index in self.indexes}
        self.needs: Mapping[int, list[int]] = links_within(load, by_id.values(), by_id)
        self.parents = {
            index: [by_id[parent] for parent in load.entries[index].open_parents if parent in by_id]
            for index in self.needs
            if load.entries[index].open_parents
        }
        self._parent_ids = {parent for entry in load.entries for parent in entry.open_parents}
        self._held: dict[int, tuple[str, ...]] = {}
        self._owner_lists: dict[tuple[str, ...], tuple[str, ...]] = {}  # so that equal lists are one object
        self._unindexed = set[int]()
        self._lost: set[int] = set()  # rejected, and not on the platform either
        self._waiting: set[int] = set()  # postponed, or in need of a record that is

    @property
    def held(self) -> Mapping[int, tuple[str, ...]]:
        """The owners of each record that was stored before this run."""
        return self._held

    @property
    def parent_versions(self) -> Mapping[str, int]:
        return self._load.state.parent_versions

    @property
    def unindexed(self) -> Container[int]:
        """The records that must be written even if Storage holds them, since Search may never have heard of them."""
        return self._unindexed

    def may_be_unindexed(self, indexes: Iterable[int]) -> None:
        self._unindexed.update(indexes)

    def knows_parent(self, parent: str) -> bool:
        """Whether this run has stored or read the version of an ancestry parent that the reference names."""
        record_id, version = split_reference(parent)
        return self.parent_versions.get(record_id, -1) == version

    def planned(self, plans: Mapping[int, Plan]) -> None:
        """Take note of the plans, which gives the records that need no write their outcome."""
        state, recorder = self._load.state, self._recorder
        for index, plan in plans.items():
            record_id = self.entries[index].id
            if plan.version is None:
                self._held.pop(index, None)
            else:
                self._held[index] = self._owner_lists.setdefault(plan.owners, plan.owners)
                self.note_version(record_id, plan.version)
            if plan.changes:
                state.changes[index] = plan.changes
            if plan.unindexed:
                self._unindexed.add(index)
            if plan.findings:
                self.reject(index, plan.findings)
            else:
                state.outcomes[index] = plan.outcome
            if recorder and plan.confirms:
                recorder.confirm(record_id, plan.confirms, plan.version)
            if recorder and plan.event and plan.event.action == "adopt":
                recorder.adopt(plan.event)

    def needs_upload(self, index: int, plans: Mapping[int, Plan]) -> bool:
        """Whether a pending record's file must be sent, going by the first look. One without a plan is new."""
        return index in self.uploads and (index not in plans or plans[index].sends_file)

    def written(self, versions: Mapping[int, int | None]) -> None:
        """Note that Storage has stored or deleted these records. A deleted one has no version."""
        for index, version in versions.items():
            self._load.state.outcomes[index] = self.CHANGED if index in self._held else self.ADDED
            if version is not None:
                self.note_version(self.entries[index].id, version)
        self._unindexed.difference_update(versions)
        if self._recorder:
            self._recorder.end("done", {self.entries[index].id: version for index, version in versions.items()})

    def registered(self, indexes: Iterable[int]) -> None:
        self._load.state.uploaded += indexes

    def give_up(self, unanswered: Container[int]) -> None:
        """Tell the history which writes failed. Those that are `unanswered` stay open, since they may have landed."""
        if self._recorder and self._recorder.open_events:
            for index in self._load.having(Outcome.PENDING, Outcome.REJECTED):
                if index in self._unindexed or index not in unanswered:
                    self._recorder.end(
                        "unindexed" if index in self._unindexed else "refused", {self.entries[index].id: None}
                    )

    def note_version(self, record_id: str, version: int) -> None:
        if record_id in self._parent_ids:
            self._load.state.parent_versions[record_id] = version

    def reject(self, index: int, findings: Iterable[Finding]) -> None:
        self._load.reject(index, findings)
        self._note_loss(index)

    def postpone(self, indexes: Iterable[int]) -> None:
        """These records and all that need them stay pending, and out of every batch, until `resume`."""
        self._waiting.update(indexes)

    def resume(self) -> None:
        self._waiting.clear()

    def not_waiting(self, batch: list[int]) -> list[int]:
        if not self._waiting:
            return batch
        dependants = reverse({index: self._awaited_by(index) for index in batch})
        awaited = [target for target in dependants if target in self._waiting]
        self.postpone([dependant for dependant, _ in spread(awaited, dependants)])
        return [index for index in batch if index not in self._waiting]

    def still_open(self, batch: list[int]) -> list[int]:
        """The records of the batch that can be written now. It first rejects those that refer to a lost record."""
        if self._lost:
            self._reject_dependants(self.pending(batch))
        return self.not_waiting(self.pending(batch))

    def pending(self, batch: Iterable[int]) -> list[int]:
        outcomes = self._load.state.outcomes
        return [index for index in batch if outcomes[index] is Outcome.PENDING]

    def _awaited_by(self, index: int) -> list[int]:
        # A stored record satisfies a reference as it is, but a child needs its parent's new version.
        entries = self._load.entries
        return [
            target
            for target in self.needs.get(index, ())
            if target not in self._held or entries[target].id in entries[index].open_parents
        ]

    def _reject_dependants(self, batch: list[int]) -> None:
        dependants = reverse({index: self.needs[index] for index in batch if index in self.needs})
        lost = [target for target in dependants if target in self._lost]
        for dependant, target in spread(lost, dependants, stops_at=self._held):
            paths = reference_paths(decode(self._texts.many([dependant])[dependant]))
            self._load.reject_dependant(dependant, target, paths.get(reference_to(self.entries[target].id), ""))
            self._note_loss(dependant)

    def _note_loss(self, index: int) -> None:
        if index not in self._held:
            self._lost.add(index)
