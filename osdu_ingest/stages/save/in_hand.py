"""Makes records ready for their request, and holds them until they have an outcome."""

import asyncio
from collections.abc import Iterable

from osdu_ingest.common.batches import evenly
from osdu_ingest.common.event_loop import in_worker
from osdu_ingest.common.json_text import decode, encode
from osdu_ingest.history.journal import Event
from osdu_ingest.platform.storage import MAX_IDS_PER_READ, Storage
from osdu_ingest.records.references import with_parent_versions
from osdu_ingest.stages.save.outcomes import Outcomes
from osdu_ingest.stages.save.plans import Plan, Plans, Texts
from osdu_ingest.stages.save.refusals import Trait, traits_of
from osdu_ingest.stages.save.uploader import Uploader

_NOT_YET_STORED = 0  # a version that Storage never gives


class RecordsInHand:
    """The records of the batches that are being written, each as the event that describes its write."""

    def __init__(self, texts: Texts, storage: Storage, planner: Plans, outcomes: Outcomes, uploader: Uploader) -> None:
        self._texts, self._storage, self._planner = texts, storage, planner
        self._outcomes, self._entries, self._uploader = outcomes, outcomes.entries, uploader
        self.events: dict[int, Event] = {}
        self._traits: dict[int, set[Trait]] = {}

    async def take(self, batch: list[int]) -> None:
        """Read the texts, fill in the versions of ancestry parents, and compare with the platform once more."""
        outcomes = self._outcomes
        texts = await in_worker(self._texts.many, [index for index in batch if index not in self.events])
        children = [index for index in texts if self._entries[index].open_parents]
        parent_ids = {parent for child in children for parent in self._entries[child].open_parents}
        if unknown := [parent for parent in parent_ids if parent not in outcomes.parent_versions]:
            for parent in (await in_worker(self._storage.read, unknown, False)).records.values():
                outcomes.note_version(parent.id, parent.version)
        for child in children:
            record = decode(texts[child])
            texts[child] = encode(
                with_parent_versions(record, lambda parent: outcomes.parent_versions.get(parent, _NOT_YET_STORED))
            )
        # A dry run writes nothing, so its first comparison will do.
        held = {index for index in (children if outcomes.dry_run else texts) if index in outcomes.held}
        groups = [*evenly(sorted(held), MAX_IDS_PER_READ), [index for index in texts if index not in held]]
        looks = (in_worker(self._planner.last_look, {index: texts[index] for index in each}, held) for each in groups)
        for plans in await asyncio.gather(*looks):
            outcomes.planned({index: plan for index, plan in plans.items() if index in held or _has_news(plan)})
            self.events |= {index: plan.event for index, plan in plans.items() if plan.event}
            await self._uploader.point(
                {index: plan.event for index, plan in plans.items() if plan.event and plan.sends_file}
            )

    def release(self, indexes: Iterable[int]) -> None:
        for index in indexes:
            self.events.pop(index, None)
            self._traits.pop(index, None)
            self._uploader.registering.discard(index)

    def traits_of(self, index: int) -> set[Trait]:
        if index not in self._traits:
            self._traits[index] = traits_of(decode(self.events[index].content), self._outcomes.held.get(index))
        return self._traits[index]

    def some_traits(self, batch: list[int]) -> set[Trait]:
        """Finding a record's traits means parsing it, so this takes the first record and those parsed already."""
        return self.traits_of(batch[0]).union(*(self._traits[index] for index in batch if index in self._traits))


def _has_news(plan: Plan) -> bool:
    return plan.version is not None or bool(plan.findings)
