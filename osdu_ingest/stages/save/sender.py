"""Sends writes, and sees them through failures whose outcome is unknown."""

import time
from collections.abc import Mapping

from osdu_ingest.common.event_loop import in_worker
from osdu_ingest.errors import Refusal, TransientError
from osdu_ingest.platform.retries import PersistentServerError
from osdu_ingest.platform.services import Platform
from osdu_ingest.stages.save.comparer import Comparer
from osdu_ingest.stages.save.outcomes import Outcomes

_VERSION_IN_DRY_RUN = 1


class Sender:
    """Gets one request stored. Records come as their texts by index."""

    def __init__(self, platform: Platform, comparer: Comparer, outcomes: Outcomes) -> None:
        self._platform, self._comparer, self._outcomes = platform, comparer, outcomes
        self.last_success = 0.0  # on the monotonic clock
        self.most_bytes_accepted = 0

    async def send(self, texts: Mapping[int, bytes], can_split: bool) -> None:
        """Raises Refusal, and what `Backoff.after` does."""
        retries = self._platform.client.retries
        backoff = retries.backoff("storage", can_split)
        while batch := {index: texts[index] for index in self._outcomes.still_open(list(texts))}:
            try:
                await self._write(batch)
            except Refusal as refusal:
                await self._read_back(batch, refusal)
                raise
            except TransientError as error:
                try:
                    await in_worker(retries.sleep, backoff.after(error))
                except PersistentServerError:
                    await self._read_back(batch, error)
                    raise
                await self._read_back(batch, error)

    async def _write(self, texts: Mapping[int, bytes]) -> None:
        """The one point that every write passes, before and after it is sent."""
        ids = [self._outcomes.entries[index].id for index in texts]
        if self._outcomes.dry_run:
            versions = dict.fromkeys(ids, _VERSION_IN_DRY_RUN)
        else:
            versions = await in_worker(self._platform.storage.attempt_write, ids, list(texts.values()))
        self._note_stored({index: versions[record_id] for index, record_id in zip(texts, ids, strict=True)})
        self.most_bytes_accepted = max(self.most_bytes_accepted, sum(map(len, texts.values())))

    async def _read_back(self, texts: Mapping[int, bytes], error: TransientError | Refusal) -> None:
        """Read rather than resend, so that a lost reply costs no second version."""
        if not _may_have_been_applied(error):
            return
        stored = (await in_worker(self._comparer.compare, texts)).stored
        if landed := {index: copy.version for index, copy in stored.items() if not copy.changes}:
            self._note_stored(landed)

    def _note_stored(self, versions: Mapping[int, int]) -> None:
        self._outcomes.written(versions)
        self.last_success = time.monotonic()


def _may_have_been_applied(error: TransientError | Refusal) -> bool:
    # Storage checks groups while it writes; its other refusals, and 429, come before.
    return error.reason == "Error on writing record" if isinstance(error, Refusal) else error.status != 429
