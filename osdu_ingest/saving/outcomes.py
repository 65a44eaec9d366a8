"""Records each outcome of the save stage, and passes a rejection on to the records that depend on it."""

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

    def written(self, indexes: Iterable[int]) -> None:
        for index in indexes:
            self._load.state.outcomes[index] = Outcome.UPDATED if index in self._held else Outcome.CREATED

    def left_alone(self, index: int, outcome: Outcome = Outcome.UNCHANGED) -> None:
        self._load.state.outcomes[index] = outcome

    def reject(self, index: int, findings: Iterable[Finding]) -> None:
        self._load.reject(index, findings)
        self._note_loss(index)

    def still_open(self, batch: list[int]) -> list[int]:
        """The batch less what has an outcome, after rejecting the records that need a lost one."""
        outcomes = self._load.state.outcomes
        batch = [index for index in batch if outcomes[index] is Outcome.PENDING]
        if not self._lost:
            return batch
        dependants = reverse({index: self._needs[index] for index in batch if index in self._needs})
        lost = [target for target in dependants if target in self._lost]
        for dependant, target in spread(lost, dependants, stops_at=self._held):
            paths = reference_paths(decode(self._texts.one(dependant)))
            self._load.reject_dependant(dependant, target, paths[f"{self._load.entries[target].id}:"])
            self._note_loss(dependant)
        return [index for index in batch if outcomes[index] is Outcome.PENDING]

    def _note_loss(self, index: int) -> None:
        if index not in self._held:
            self._lost.add(index)
