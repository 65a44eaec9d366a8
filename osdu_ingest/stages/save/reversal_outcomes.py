"""How the outcomes and the order of restores and deletes differ from those of a load."""

from collections.abc import Mapping

from osdu_ingest.common.graph import reverse, spread
from osdu_ingest.history.recorder import Recorder
from osdu_ingest.stages.save.outcomes import Outcomes
from osdu_ingest.stages.save.plans import Texts
from osdu_ingest.stages.save.referrers import referred_to_by
from osdu_ingest.state.load import Load, Outcome


class Restoring(Outcomes):
    """Restores earlier content, in the same order as a load would store it."""

    ACTIVITY = "Restoring"
    CHANGED = ADDED = Outcome.RESTORED


class Deleting(Outcomes):
    """A record is deleted with or after all that refer to it. If one of those stays, it stays too."""

    ACTIVITY = "Deleting"
    CHANGED = ADDED = Outcome.DELETED

    def __init__(
        self, load: Load, owners: Mapping[int, tuple[str, ...]], texts: Texts, recorder: Recorder | None
    ) -> None:
        super().__init__(load, owners, texts, recorder)
        self.needs = reverse(self.needs)
        # Storage skips the records that the caller does not own, so only equal owners may share a request safely.
        self.parents = {
            index: others
            for index, referrers in self.needs.items()
            if (others := [referrer for referrer in referrers if owners[referrer] != owners[index]])
        }

    def _awaited_by(self, index: int) -> list[int]:
        return self.needs.get(index, [])

    def _reject_dependants(self, batch: list[int]) -> None:
        targets = reverse({index: self.needs[index] for index in batch if index in self.needs})
        for index, referrer in spread([each for each in targets if each in self._lost], targets):
            self.reject(index, [referred_to_by(self.entries[referrer].id)])

    def _note_loss(self, index: int) -> None:
        self._lost.add(index)
