"""Sends writes, and sees them through failures whose outcome is unknown."""

import time
from collections.abc import Mapping

from osdu_ingest.errors import Refusal, TransientError
from osdu_ingest.load import Load
from osdu_ingest.platform.services import Platform
from osdu_ingest.saving.comparer import Comparer
from osdu_ingest.saving.outcomes import Outcomes

_VERSION_IN_DRY_RUN = 1


class Sender:
    """Shared by all threads, each working on records of its own. Records come as their texts by index."""

    def __init__(self, load: Load, platform: Platform, comparer: Comparer, outcomes: Outcomes) -> None:
        self._load, self._platform, self._comparer, self._outcomes = load, platform, comparer, outcomes
        self._uncertain: set[int] = set()  # sent in a write that may have been applied
        self.last_success = 0.0  # on the monotonic clock
        self.most_bytes_accepted = 0

    def send(self, texts: Mapping[int, bytes], can_split: bool) -> None:
        """Store the records in one request. Raises Refusal, and what `Retries.run` does."""

        def attempt() -> None:
            self.settle(texts)
            if batch := self._outcomes.still_open(list(texts)):
                try:
                    self._write(batch, [texts[index] for index in batch])
                except (TransientError, Refusal) as error:
                    if _may_have_been_applied(error):
                        self._uncertain.update(batch)
                    raise

        self._platform.client.retries.run("storage", attempt, can_split)

    def settle(self, texts: Mapping[int, bytes]) -> None:
        """Read back rather than resend, so that a lost reply costs no second version."""
        if unsure := {index: texts[index] for index in texts if index in self._uncertain}:
            changes = self._comparer.compare(unsure)
            if stored := [index for index in changes if not changes[index]]:
                self._note_stored(stored)
            self._uncertain.difference_update(unsure)

    def _write(self, batch: list[int], texts: list[bytes]) -> None:
        ids = [self._load.entries[index].id for index in batch]
        if self._load.state.dry_run:
            versions = dict.fromkeys(ids, _VERSION_IN_DRY_RUN)
        else:
            versions = self._platform.storage.attempt_write(ids, texts)
        self._comparer.note_versions(versions)
        self._note_stored(batch)
        self.most_bytes_accepted = max(self.most_bytes_accepted, sum(map(len, texts)))

    def _note_stored(self, batch: list[int]) -> None:
        self._outcomes.written(batch)
        self.last_success = time.monotonic()


def _may_have_been_applied(error: TransientError | Refusal) -> bool:
    # Storage checks groups while it writes; its other refusals, and 429, come before.
    return error.reason == "Error on writing record" if isinstance(error, Refusal) else error.status != 429
