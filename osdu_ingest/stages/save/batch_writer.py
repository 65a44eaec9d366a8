"""Gets batches stored, around the records that Storage refuses or fails on."""

import asyncio
from collections.abc import Iterator
from itertools import islice

from osdu_ingest.common.batches import evenly
from osdu_ingest.common.event_loop import in_worker
from osdu_ingest.common.json_text import decode, encode
from osdu_ingest.errors import AccessDenied, PlatformError, Refusal, TransientError
from osdu_ingest.history.journal import Event
from osdu_ingest.pacing.pacer import Slot
from osdu_ingest.platform.datasets import MAX_DATASETS_PER_REGISTRATION, is_failed_copy
from osdu_ingest.platform.retries import PersistentServerError, Unavailable
from osdu_ingest.platform.services import Platform
from osdu_ingest.platform.storage import MAX_IDS_PER_READ
from osdu_ingest.records.findings import Finding
from osdu_ingest.records.ids import split_reference
from osdu_ingest.records.limits import MAX_RECORDS_PER_WRITE, oversized_cycle
from osdu_ingest.records.references import with_parent_versions
from osdu_ingest.stages.save.outcomes import Outcomes
from osdu_ingest.stages.save.plans import Plan, Plans, Texts
from osdu_ingest.stages.save.refusals import KnownRefusals, Trait, refusal_finding, traits_of
from osdu_ingest.stages.save.sender import Sender, TooLarge
from osdu_ingest.stages.save.splitting import atoms_of, halves, in_turns
from osdu_ingest.stages.save.uploader import Uploader

_MAX_BYTES_PER_WRITE = 8 * 2**20
_ABOUT_RECORDS = (400, 403, 404, 409, 422)
_LONE_REFUSALS_THAT_MEAN_ALL = 50
_LONE_FAILURES_THAT_MEAN_OUTAGE = 20
_IDS_NAMED = 5
_NOT_YET_STORED = 0  # a version that Storage never gives


class BatchWriter:
    """Narrows a failed batch down to the records at fault, and stores the others."""

    def __init__(
        self,
        texts: Texts,
        platform: Platform,
        planner: Plans,
        outcomes: Outcomes,
        sender: Sender,
        uploader: Uploader,
    ) -> None:
        self._uploader = uploader
        self._all_texts, self._platform, self._planner = texts, platform, planner
        self._outcomes, self._sender, self._entries = outcomes, sender, outcomes.entries
        self._refusals = KnownRefusals()
        self.most_bytes = _MAX_BYTES_PER_WRITE
        self._events: dict[int, Event] = {}  # of the batches that are being written
        self._traits: dict[int, set[Trait]] = {}
        self._gateway_is_open = False
        self._lone_refusals = 0
        self._kinds_not_refused = {self._entries[index].kind for index in outcomes.indexes}
        self._lone_failures = 0  # since the last success
        self._failures: dict[str, PersistentServerError] = {}  # by id, of records that Storage fails on even alone
        self._postponed: list[list[int]] = []  # what is left of batches, each after those that it needs

    async def write(self, slot: Slot, batch: list[int]) -> None:
        """Give every record an outcome or leave it for `finish`. Raises PlatformError, and the rest stays pending."""
        try:
            await self._take_in_hand(self._outcomes.not_waiting(batch))
            for group in self._by_service(batch):
                await self._store(slot, group)
        finally:
            # Records that Storage failed on are not read again, since our half-done write could pass for an edit.
            tried = {index for index in self._outcomes.pending(batch) if self._sender.has_tried(index)}
            for index in set(batch) - tried:
                self._events.pop(index, None)
                self._traits.pop(index, None)
                self._uploader.registering.discard(index)
        if left := self._outcomes.pending(batch):
            self._postponed.append(left)

    async def finish(self, slot: Slot) -> None:
        """Go back to the records that Storage failed on, now that waiting for them holds up no others."""
        retries = self._platform.client.retries
        backoff = retries.backoff("storage")
        try:
            while self._postponed:
                batches, self._postponed, self._failures, self._lone_failures = self._postponed, [], {}, 0
                self._outcomes.resume()
                for batch in batches:
                    await self.write(slot, batch)
                if self._failures:
                    error = TransientError(str(next(iter(self._failures.values()))))
                    await in_worker(retries.sleep, backoff.after(error))
                elif self._postponed:
                    return  # they wait for records that an outage has left pending
        except Unavailable as error:
            if not self._failures:
                raise
            named = ", ".join(islice(self._failures, _IDS_NAMED))
            raise PlatformError(f"{error} Records that it fails on even alone include {named}.") from None

    async def _take_in_hand(self, batch: list[int]) -> None:
        """Read the texts, fill in the versions of ancestry parents, and compare with the platform once more."""
        outcomes = self._outcomes
        texts = await in_worker(self._all_texts.many, [index for index in batch if index not in self._events])
        children = [index for index in texts if self._entries[index].open_parents]
        parent_ids = {parent for child in children for parent in self._entries[child].open_parents}
        if unknown := [parent for parent in parent_ids if parent not in outcomes.parent_versions]:
            for parent in (await in_worker(self._platform.storage.read, unknown, False)).records.values():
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
            self._events |= {index: plan.event for index, plan in plans.items() if plan.event}
            await self._uploader.point(
                {index: plan.event for index, plan in plans.items() if plan.event and plan.sends_file}
            )

    def _by_service(self, batch: list[int]) -> Iterator[list[int]]:
        registering = self._uploader.registering
        for group in in_turns(batch, self._outcomes.needs, registering.__contains__) if registering else [batch]:
            most = MAX_DATASETS_PER_REGISTRATION if group[0] in registering else len(group)
            yield from map(list, evenly(group, most))

    async def _store(self, slot: Slot, batch: list[int], suspected: bool = False) -> bool:
        """True if Storage took the batch as it was. A `suspected` one is split without trying it whole."""
        batch = self._screened(batch)
        if len(batch) > MAX_RECORDS_PER_WRITE or suspected:
            if len(atoms := self._atoms(batch)) > 1:
                await self._store_in_halves(slot, atoms, suspect_rest=suspected)
                return False
            if len(batch) > MAX_RECORDS_PER_WRITE:
                self._reject(batch, oversized_cycle(len(batch)))
                return False
        taken_as_it_was = bool(batch)
        # Each round takes records out. It is a loop, since every record of a batch may have a fault of its own.
        while batch and (error := await self._send(slot, batch)):
            taken_as_it_was = False
            if isinstance(error, Refusal):
                await self._narrow_refusal(slot, batch, error)
            elif isinstance(error, TooLarge):
                await self._store_in_halves(slot, self._atoms(self._outcomes.still_open(batch)))
            else:
                await self._narrow_server_error(slot, batch, error)
            batch = self._screened(batch)
        return taken_as_it_was

    async def _store_in_halves(self, slot: Slot, atoms: list[list[int]], suspect_rest: bool = False) -> None:
        first, rest = halves(atoms)
        first_was_sound = await self._store(slot, first)
        await self._store(slot, rest, suspected=suspect_rest and first_was_sound)

    def _screened(self, batch: list[int]) -> list[int]:
        """Reject the records that Storage is known to refuse, and their dependants. Gives the rest of the batch."""
        if banned := self._refusals.banned:
            for index in self._outcomes.still_open(batch):
                if findings := [banned[trait] for trait in sorted(self._traits_of(index)) if trait in banned]:
                    self._outcomes.reject(index, findings)
        return self._outcomes.still_open(batch)

    async def _send(
        self, slot: Slot, batch: list[int], divisible: bool = True
    ) -> Refusal | PersistentServerError | TooLarge | None:
        may_be_at_fault = self._lone_failures < _LONE_FAILURES_THAT_MEAN_OUTAGE
        try:
            await self._sender.send(slot, {index: self._events[index] for index in batch}, divisible, may_be_at_fault)
        except (Refusal, PersistentServerError) as error:
            return error
        except TooLarge as error:
            is_one_cycle = len(self._atoms(self._outcomes.still_open(batch))) == 1
            return await self._send(slot, batch, divisible=False) if is_one_cycle else error
        self._lone_failures = 0
        # Finding a record's traits means parsing it, so only the first is parsed, besides those parsed already.
        for index in [batch[0], *(index for index in batch if index in self._traits)]:
            self._refusals.note_accepted(self._traits_of(index))
        return None

    async def _narrow_refusal(self, slot: Slot, batch: list[int], refusal: Refusal) -> None:
        batch = self._outcomes.still_open(batch)
        if refusal.status == 413:
            half = sum(len(self._events[index].content) for index in batch) // 2
            self.most_bytes = min(self.most_bytes, max(self._sender.most_bytes_accepted, half))
        elif refusal.status == 403 and not refusal.from_service:
            await self._require_open_gateway(refusal)
        elif refusal.status not in _ABOUT_RECORDS or not refusal.from_service:
            raise PlatformError(str(refusal))
        elif self._refusals.learn(refusal, {index: self._traits_of(index) for index in batch}):
            return
        atoms = self._atoms(batch)
        if len(atoms) == 1:
            if not (is_failed_copy(refusal) and await self._upload_again(batch)):
                await self._reject_refused(batch, refusal)
        elif atoms and _is_denial(refusal) and not self._sender.successes:
            await self._store(slot, atoms[0])  # the quickest way to tell whether the role is missing
        elif atoms:
            await self._store_in_halves(slot, atoms, suspect_rest=refusal.status != 413)

    async def _upload_again(self, atom: list[int]) -> bool:
        """Azure moves a collection out of staging even if the registration then fails, so a retry needs a new upload.

        False if these files were never registered before, which means that the refusal has another cause.
        """
        uploader, registrations = self._uploader, self._sender.registrations
        used = [index for index in atom if registrations[index] > 1 or uploader.was_sent_by_another_task(index)]
        for index in used:
            del registrations[index]
            await uploader.send_again(index, self._events[index])
        if pending := self._outcomes.pending(used):
            await self._sender.record(self._events[index] for index in pending)  # the history needs the new paths
        return bool(used)

    async def _require_open_gateway(self, refusal: Refusal) -> None:
        """Raises AccessDenied if the firewall blocks every write, and not only one record's text."""
        if not self._gateway_is_open and not await in_worker(self._platform.storage.takes_writes):
            raise AccessDenied(f"{refusal} A firewall or gateway in front of Storage lets no write through.")
        self._gateway_is_open = True

    async def _reject_refused(self, atom: list[int], refusal: Refusal) -> None:
        if _is_denial(refusal):
            if not await in_worker(any, map(self._platform.storage.is_hidden, self._ids_that_need_access(atom))):
                roles = "service.storage.creator or service.storage.admin"
                partition = self._platform.settings.partition
                raise AccessDenied(f"{refusal} Writing to the partition {partition} needs the role {roles}.")
        elif refusal.status != 413:
            self._note_lone_refusal(atom, refusal)
        self._reject(atom, refusal_finding(refusal, len(atom)))

    def _note_lone_refusal(self, atom: list[int], refusal: Refusal) -> None:
        """Raises PlatformError once it is clear that Storage takes nothing, so that more halving is useless."""
        if self._sender.successes or self._outcomes.held:
            return
        self._lone_refusals += 1
        self._kinds_not_refused.difference_update(self._entries[index].kind for index in atom)
        # A policy may bar some kinds only, and the others must still get their turn.
        if self._lone_refusals >= _LONE_REFUSALS_THAT_MEAN_ALL and not self._kinds_not_refused:
            raise PlatformError(f"{refusal} It has refused every write so far, even of single records.")

    async def _narrow_server_error(self, slot: Slot, batch: list[int], error: PersistentServerError) -> None:
        atoms = self._atoms(self._outcomes.still_open(batch))
        if len(atoms) > 1:
            await self._store_in_halves(slot, atoms)
        elif atoms:
            self._outcomes.postpone(atoms[0])
            self._failures |= {self._entries[index].id: error for index in atoms[0]}
            self._lone_failures += 1

    def _reject(self, atom: list[int], finding: Finding) -> None:
        for index in atom:
            self._outcomes.reject(index, [finding])

    def _ids_that_need_access(self, atom: list[int]) -> list[str]:
        parents = [value for index in atom for sort, value in self._traits_of(index) if sort == "parent"]
        return [self._entries[index].id for index in atom] + [split_reference(parent)[0] for parent in parents]

    def _atoms(self, batch: list[int]) -> list[list[int]]:
        return atoms_of(batch, self._outcomes.needs, self._outcomes.held)

    def _traits_of(self, index: int) -> set[Trait]:
        if index not in self._traits:
            self._traits[index] = traits_of(decode(self._events[index].content), self._outcomes.held.get(index))
        return self._traits[index]


def _has_news(plan: Plan) -> bool:
    return plan.version is not None or bool(plan.findings)


def _is_denial(refusal: Refusal) -> bool:
    """Storage gives the same answer for a missing role as for a record that the caller may not view."""
    return refusal.reason == "Access denied"
