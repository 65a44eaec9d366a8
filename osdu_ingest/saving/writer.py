"""Gets batches stored, around the records that Storage refuses or fails on."""

from collections.abc import Mapping
from itertools import islice

from osdu_ingest.errors import PlatformError, Refusal, TransientError
from osdu_ingest.findings import Finding
from osdu_ingest.ids import split_reference
from osdu_ingest.jsontext import decode
from osdu_ingest.limits import MAX_RECORDS_PER_WRITE
from osdu_ingest.linking.cycles import oversized_cycle
from osdu_ingest.load import Load, Outcome
from osdu_ingest.platform.retries import PersistentServerError, Unavailable
from osdu_ingest.platform.services import Platform
from osdu_ingest.saving.comparer import Comparer
from osdu_ingest.saving.outcomes import Outcomes
from osdu_ingest.saving.refusals import Lessons, Trait, refusal_finding, traits_of
from osdu_ingest.saving.sender import Sender
from osdu_ingest.saving.splitting import atoms_of, halves

_MAX_BYTES_PER_WRITE = 8 * 2**20
_ABOUT_RECORDS = (400, 403, 404, 409, 422)
_LONE_REFUSALS_THAT_MEAN_ALL = 50
_LONE_FAILURES_THAT_MEAN_OUTAGE = 20
_IDS_NAMED = 5


class Writer:
    """What all batches of a run share."""

    def __init__(
        self, load: Load, needs: Mapping[int, list[int]], platform: Platform, comparer: Comparer, outcomes: Outcomes
    ) -> None:
        self.load, self.needs, self.platform, self.comparer, self.outcomes = load, needs, platform, comparer, outcomes
        self.sender = Sender(load, platform, comparer, outcomes)
        self.lessons = Lessons()
        self.most_bytes = _MAX_BYTES_PER_WRITE
        self._lone_refusals = 0
        self._kinds_not_refused = {load.entries[index].kind for index in load.having(Outcome.PENDING)}
        self.lone_failures = 0  # since the last success
        self.failures: dict[str, PersistentServerError] = {}  # by id, of records that got 500 even alone
        self._postponed: list[list[int]] = []  # what is left of batches, each after those that it needs

    @property
    def last_success(self) -> float:
        return self.sender.last_success

    def write(self, batch: list[int]) -> None:
        """Give every record an outcome or leave it for `finish`. Raises PlatformError, and the rest stays pending."""
        _Batch(self, batch).run()
        if left := [index for index in batch if self.load.state.outcomes[index] is Outcome.PENDING]:
            self._postponed.append(left)

    def note_lone_refusal(self, atom: list[int], refusal: Refusal) -> None:
        """Raises PlatformError once it is plain that Storage takes nothing, and halving on would be in vain."""
        if self.last_success or self.comparer.stored_owners:
            return
        self._lone_refusals += 1
        self._kinds_not_refused.difference_update(self.load.entries[index].kind for index in atom)
        # A policy may bar some kinds only, and the others must still get their turn.
        if self._lone_refusals >= _LONE_REFUSALS_THAT_MEAN_ALL and not self._kinds_not_refused:
            raise PlatformError(f"{refusal} It has refused every write so far, even of single records.")

    def finish(self) -> None:
        """Go back to the records that Storage failed on, now that waiting for them holds up no others."""
        try:
            self.platform.client.retries.run("storage", self._write_postponed)
        except Unavailable as error:
            if not self.failures:
                raise
            named = ", ".join(islice(self.failures, _IDS_NAMED))
            raise PlatformError(f"{error} Records that it fails on even alone include {named}.") from None

    def _write_postponed(self) -> None:
        batches, self._postponed, self.failures, self.lone_failures = self._postponed, [], {}, 0
        self.outcomes.resume()
        for batch in batches:
            self.write(batch)
        if self.failures:
            raise TransientError(str(next(iter(self.failures.values()))))


class _Batch:
    def __init__(self, writer: Writer, indexes: list[int]) -> None:
        self._writer, self._outcomes, self._sender = writer, writer.outcomes, writer.sender
        self._entries, self._held = writer.load.entries, writer.comparer.stored_owners
        self._indexes = indexes
        self._texts = writer.comparer.final_texts(self._outcomes.not_waiting(indexes))
        self._traits: dict[int, set[Trait]] = {}

    def run(self) -> None:
        children = [index for index in self._texts if self._entries[index].open_parents and index in self._held]
        for child, changes in self._writer.comparer.compare(self._texts_of(children)).items():
            if not changes:
                self._outcomes.left_alone(child)
            elif self._writer.load.state.dry_run:
                self._writer.load.state.changes[child] = changes
        self._store(self._indexes)

    def _store(self, batch: list[int], suspected: bool = False) -> bool:
        """True if Storage took the batch as it was. A `suspected` one is split without trying it whole."""
        batch = self._screened(batch)
        if len(batch) > MAX_RECORDS_PER_WRITE or suspected:
            if len(atoms := self._atoms(batch)) > 1:
                self._store_in_halves(atoms, suspect_rest=suspected)
                return False
            if len(batch) > MAX_RECORDS_PER_WRITE:
                self._reject(batch, oversized_cycle(len(batch)))
                return False
        taken_as_it_was = bool(batch)
        # Each round takes records out. It is a loop, since every record of a batch may have a fault of its own.
        while batch and (error := self._send(batch)):
            taken_as_it_was = False
            if isinstance(error, Refusal):
                self._narrow_refusal(batch, error)
            else:
                self._narrow_server_error(batch, error)
            batch = self._screened(batch)
        return taken_as_it_was

    def _store_in_halves(self, atoms: list[list[int]], suspect_rest: bool = False) -> None:
        first, rest = halves(atoms)
        first_was_sound = self._store(first)
        self._store(rest, suspected=suspect_rest and first_was_sound)

    def _screened(self, batch: list[int]) -> list[int]:
        """The batch less the records that are known to be refused, and less all that depends on those."""
        if banned := self._writer.lessons.banned:
            for index in self._outcomes.still_open(batch):
                if findings := [banned[trait] for trait in sorted(self._traits_of(index)) if trait in banned]:
                    self._outcomes.reject(index, findings)
        return self._outcomes.still_open(batch)

    def _send(self, batch: list[int]) -> Refusal | PersistentServerError | None:
        writer, texts = self._writer, self._texts_of(batch)
        try:
            self._sender.send(texts, can_split=writer.lone_failures < _LONE_FAILURES_THAT_MEAN_OUTAGE)
        except (Refusal, PersistentServerError) as error:
            self._sender.settle(texts)
            return error
        writer.lone_failures = 0
        for index in batch if len(self._traits) > 1 else batch[:1]:
            writer.lessons.note_accepted(self._traits_of(index))
        return None

    def _narrow_refusal(self, batch: list[int], refusal: Refusal) -> None:
        writer, batch = self._writer, self._outcomes.still_open(batch)
        if refusal.status == 413:
            half = sum(len(self._texts[index]) for index in batch) // 2
            writer.most_bytes = min(writer.most_bytes, max(self._sender.most_bytes_accepted, half))
        elif refusal.status not in _ABOUT_RECORDS or not refusal.from_service:
            raise PlatformError(str(refusal))
        elif writer.lessons.learn(refusal, {index: self._traits_of(index) for index in batch}):
            return
        atoms = self._atoms(batch)
        if len(atoms) == 1:
            self._reject_refused(batch, refusal)
        elif atoms and _is_denial(refusal) and not writer.last_success:
            self._store(atoms[0])  # the quickest way to tell whether the role is missing
        elif atoms:
            self._store_in_halves(atoms, suspect_rest=refusal.status != 413)

    def _reject_refused(self, atom: list[int], refusal: Refusal) -> None:
        writer = self._writer
        if _is_denial(refusal):
            if not any(map(writer.platform.storage.is_hidden, self._ids_that_need_access(atom))):
                roles = "service.storage.creator or service.storage.admin"
                raise PlatformError(f"{refusal} Writing needs the role {roles}.")
        elif refusal.status != 413:
            writer.note_lone_refusal(atom, refusal)
        self._reject(atom, refusal_finding(refusal, len(atom)))

    def _narrow_server_error(self, batch: list[int], error: PersistentServerError) -> None:
        atoms = self._atoms(self._outcomes.still_open(batch))
        if len(atoms) > 1:
            self._store_in_halves(atoms)
        elif atoms:
            self._outcomes.postpone(atoms[0])
            self._writer.failures |= {self._entries[index].id: error for index in atoms[0]}
            self._writer.lone_failures += 1

    def _reject(self, atom: list[int], finding: Finding) -> None:
        for index in atom:
            self._outcomes.reject(index, [finding])

    def _ids_that_need_access(self, atom: list[int]) -> list[str]:
        parents = [value for index in atom for sort, value in self._traits_of(index) if sort == "parent"]
        return [self._entries[index].id for index in atom] + [split_reference(parent)[0] for parent in parents]

    def _atoms(self, batch: list[int]) -> list[list[int]]:
        return atoms_of(batch, self._writer.needs, self._held)

    def _texts_of(self, batch: list[int]) -> dict[int, bytes]:
        return {index: self._texts[index] for index in batch}

    def _traits_of(self, index: int) -> set[Trait]:
        if index not in self._traits:
            self._traits[index] = traits_of(decode(self._texts[index]), self._held.get(index))
        return self._traits[index]


def _is_denial(refusal: Refusal) -> bool:
    """Storage words a missing role and a record that is hidden from the caller alike."""
    return refusal.reason == "Access denied"
