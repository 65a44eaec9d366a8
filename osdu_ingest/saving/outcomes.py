"""Records each outcome of the save stage, and passes a rejection or a delay on to the records that depend on it."""

from collections.abc import Container, Iterable, Mapping

from osdu_ingest.findings import Finding
from osdu_ingest.graph import reverse, spread
from osdu_ingest.jsontext import decode
from osdu_ingest.load import Load, Outcome
from osdu_ingest.references import reference_paths
from osdu_ingest.work import RecordTexts


class Outcomes:
    """Shared by all threads, each working on records of its own."""

    def __init__(self, load: Load, texts: RecordTexts, needs: Mapping[int, list[int]], held: Container[int]) -> None:
        self._load, self._texts, self._needs, self._held = load, texts, needs, held
        self._lost: set[int] = set()  # rejected, and not on the platform either
        self._waiting: set[int] = set()  # postponed, or in need of a record that is

    def written(self, indexes: Iterable[int]) -> None:
        for index in indexes:
            self._load.state.outcomes[index] = Outcome.UPDATED if index in self._held else Outcome.CREATED

    def left_alone(self, index: int, outcome: Outcome = Outcome.UNCHANGED) -> None:
        self._load.state.outcomes[index] = outcome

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
        """The batch less what waits or has an outcome, after rejecting the records that need a lost one."""
        if self._lost:
            self._reject_dependants(self._pending(batch))
        return self.not_waiting(self._pending(batch))

    def _pending(self, batch: list[int]) -> list[int]:
        outcomes = self._load.state.outcomes
        return [index for index in batch if outcomes[index] is Outcome.PENDING]

    def _awaited_by(self, index: int) -> list[int]:
        # A stored record satisfies a reference as it is, but a child needs its parent's new version.
        entries = self._load.entries
        return [
            target
            for target in self._needs.get(index, ())
            if target not in self._held or entries[target].id in entries[index].open_parents
        ]

    def _reject_dependants(self, batch: list[int]) -> None:
        dependants = reverse({index: self._needs[index] for index in batch if index in self._needs})
        lost = [target for target in dependants if target in self._lost]
        for dependant, target in spread(lost, dependants, stops_at=self._held):
            paths = reference_paths(decode(self._texts.one(dependant)))
            self._load.reject_dependant(dependant, target, paths[f"{self._load.entries[target].id}:"])
            self._note_loss(dependant)

    def _note_loss(self, index: int) -> None:
        if index not in self._held:
            self._lost.add(index)
