"""Gets batches stored, around the records that Storage refuses or fails on."""

from collections.abc import Iterator
from itertools import islice

from osdu_ingest.common.batches import evenly
from osdu_ingest.common.event_loop import in_worker
from osdu_ingest.errors import PlatformError, Refusal, TransientError
from osdu_ingest.pacing.pacer import Slot
from osdu_ingest.platform.datasets import MAX_DATASETS_PER_REGISTRATION, is_failed_copy
from osdu_ingest.platform.retries import PersistentServerError, Unavailable
from osdu_ingest.platform.services import Platform
from osdu_ingest.records.findings import Finding
from osdu_ingest.records.limits import MAX_RECORDS_PER_WRITE, oversized_cycle
from osdu_ingest.stages.save.blanket_refusals import BlanketRefusals, is_denial
from osdu_ingest.stages.save.in_hand import RecordsInHand
from osdu_ingest.stages.save.outcomes import Outcomes
from osdu_ingest.stages.save.refusals import KnownRefusals, refusal_finding
from osdu_ingest.stages.save.sender import Sender, TooLarge
from osdu_ingest.stages.save.splitting import atoms_of, halves, in_turns
from osdu_ingest.stages.save.uploader import Uploader

_MAX_BYTES_PER_WRITE = 8 * 2**20
_ABOUT_RECORDS = (400, 403, 404, 409, 422)
_LONE_FAILURES_THAT_MEAN_OUTAGE = 20
_IDS_NAMED = 5


class BatchWriter:
    """Narrows a failed batch down to the records at fault, and stores the others."""

    def __init__(
        self, hand: RecordsInHand, platform: Platform, outcomes: Outcomes, sender: Sender, uploader: Uploader
    ) -> None:
        self._hand, self._events, self._retries = hand, hand.events, platform.client.retries
        self._outcomes, self._sender, self._uploader = outcomes, sender, uploader
        self._refusals, self._blanket = KnownRefusals(), BlanketRefusals(platform.storage, outcomes)
        self.most_bytes = _MAX_BYTES_PER_WRITE
        self._lone_failures = 0  # since the last success
        self._failures: dict[str, PersistentServerError] = {}  # by id, of records that Storage fails on even alone
        self._postponed: list[list[int]] = []  # what is left of batches, each after those that it needs

    async def write(self, slot: Slot, batch: list[int]) -> None:
        """Give every record an outcome or leave it for `finish`. Raises PlatformError, and the rest stays pending."""
        try:
            await self._hand.take(self._outcomes.not_waiting(batch))
            for group in self._by_service(batch):
                await self._store(slot, group)
        finally:
            # Records that Storage failed on are not read again, since our half-done write could pass for an edit.
            tried = {index for index in self._outcomes.pending(batch) if self._sender.has_tried(index)}
            self._hand.release(set(batch) - tried)
        if left := self._outcomes.pending(batch):
            self._postponed.append(left)

    async def finish(self, slot: Slot) -> None:
        """Go back to the records that Storage failed on, now that waiting for them holds up no others."""
        backoff = self._retries.backoff("storage")
        try:
            while self._postponed:
                batches, self._postponed, self._failures, self._lone_failures = self._postponed, [], {}, 0
                self._outcomes.resume()
                for batch in batches:
                    await self.write(slot, batch)
                if self._failures:
                    error = TransientError(str(next(iter(self._failures.values()))))
                    await in_worker(self._retries.sleep, backoff.after(error))
                elif self._postponed:
                    return  # they wait for records that an outage has left pending
        except Unavailable as error:
            if not self._failures:
                raise
            named = ", ".join(islice(self._failures, _IDS_NAMED))
            raise PlatformError(f"{error} Records that it fails on even alone include {named}.") from None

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
                if findings := [banned[trait] for trait in sorted(self._hand.traits_of(index)) if trait in banned]:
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
        self._refusals.note_accepted(self._hand.some_traits(batch))
        return None

    async def _narrow_refusal(self, slot: Slot, batch: list[int], refusal: Refusal) -> None:
        batch = self._outcomes.still_open(batch)
        if refusal.status == 413:
            half = sum(len(self._events[index].content) for index in batch) // 2
            self.most_bytes = min(self.most_bytes, max(self._sender.most_bytes_accepted, half))
        elif refusal.status == 403 and not refusal.from_service:
            await self._blanket.require_open_gateway(refusal)
        elif refusal.status not in _ABOUT_RECORDS or not refusal.from_service:
            raise PlatformError(str(refusal))
        elif self._refusals.learn(refusal, {index: self._hand.traits_of(index) for index in batch}):
            return
        atoms = self._atoms(batch)
        if len(atoms) == 1:
            if not (is_failed_copy(refusal) and await self._upload_again(batch)):
                await self._reject_refused(batch, refusal)
        elif atoms and is_denial(refusal) and not self._sender.successes:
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

    async def _reject_refused(self, atom: list[int], refusal: Refusal) -> None:
        if is_denial(refusal):
            await self._blanket.require_writing_role(set().union(*map(self._hand.traits_of, atom)), refusal)
        elif refusal.status != 413 and not (self._sender.successes or self._outcomes.held):
            self._blanket.note_lone_refusal(atom, refusal)
        self._reject(atom, refusal_finding(refusal, len(atom)))

    async def _narrow_server_error(self, slot: Slot, batch: list[int], error: PersistentServerError) -> None:
        atoms = self._atoms(self._outcomes.still_open(batch))
        if len(atoms) > 1:
            await self._store_in_halves(slot, atoms)
        elif atoms:
            self._outcomes.postpone(atoms[0])
            self._failures |= {self._outcomes.entries[index].id: error for index in atoms[0]}
            self._lone_failures += 1

    def _reject(self, atom: list[int], finding: Finding) -> None:
        for index in atom:
            self._outcomes.reject(index, [finding])

    def _atoms(self, batch: list[int]) -> list[list[int]]:
        return atoms_of(batch, self._outcomes.needs, self._outcomes.held)
