"""Gets one batch stored: through failures whose outcome is unknown, and around records that Storage refuses."""

import time
from collections.abc import Mapping
from itertools import accumulate, chain

from osdu_ingest.errors import PlatformError, Refusal, TransientError
from osdu_ingest.findings import Code, Finding
from osdu_ingest.graph import components, reverse, spread
from osdu_ingest.jsontext import decode
from osdu_ingest.load import Load
from osdu_ingest.platform.retries import PersistentServerError
from osdu_ingest.platform.services import Platform
from osdu_ingest.saving.comparer import Comparer
from osdu_ingest.saving.outcomes import Outcomes
from osdu_ingest.saving.refusals import Lessons, Trait, refusal_finding, traits_of

MAX_RECORDS_PER_WRITE = 500
_MAX_BYTES_PER_WRITE = 8 * 2**20
_ABOUT_RECORDS = (400, 403, 404, 409, 422)
_LONE_REFUSALS_THAT_MEAN_ALL = 50
_VERSION_IN_DRY_RUN = 1


class Writer:
    """What all batches of a run share."""

    def __init__(
        self, load: Load, needs: Mapping[int, list[int]], platform: Platform, comparer: Comparer, outcomes: Outcomes
    ) -> None:
        self.load, self.needs, self.platform, self.comparer, self.outcomes = load, needs, platform, comparer, outcomes
        self.lessons = Lessons()
        self.most_bytes = _MAX_BYTES_PER_WRITE
        self.most_bytes_accepted = 0
        self.last_success = 0.0  # on the monotonic clock
        self.lone_refusals = 0

    def write(self, batch: list[int]) -> None:
        """Give every record an outcome, or raise PlatformError and leave the rest pending."""
        _Batch(self, batch).run()


class _Batch:
    def __init__(self, writer: Writer, indexes: list[int]) -> None:
        self._writer, self._outcomes, self._comparer = writer, writer.outcomes, writer.comparer
        self._entries, self._held = writer.load.entries, writer.comparer.stored_owners
        self._indexes = self._outcomes.still_open(indexes)
        self._texts = self._comparer.final_texts(self._indexes)
        self._traits: dict[int, set[Trait]] = {}
        self._uncertain: set[int] = set()  # sent in a write that may have been applied
        self._set_aside: list[list[int]] = []  # each starts with records that made Storage answer 500
        self._writes = 0

    def run(self) -> None:
        children = [index for index in self._indexes if self._entries[index].open_parents and index in self._held]
        for child, changes in self._comparer.compare({child: self._texts[child] for child in children}).items():
            if not changes:
                self._outcomes.left_alone(child)
            elif self._writer.load.state.dry_run:
                self._writer.load.state.changes[child] = changes
        self._store(self._indexes)
        while self._set_aside:
            self._store(self._set_aside.pop(0), patiently=True)

    def _store(self, batch: list[int], suspected: bool = False, patiently: bool = False) -> bool:
        """True if Storage took the batch as it was. A `suspected` one is split without trying it whole."""
        if not (batch := self._screened(batch)):
            return False
        if len(batch) > MAX_RECORDS_PER_WRITE or (suspected and len(self._atoms(batch)) > 1):
            self._split(batch)
            return False
        try:
            self._send(batch, can_split=not patiently and len(self._set_aside) <= self._writes)
            return True
        except PersistentServerError:
            self._narrow_server_error(batch)
        except Refusal as refusal:
            self._narrow_refusal(self._outcomes.still_open(batch), refusal)
        return False

    def _screened(self, batch: list[int]) -> list[int]:
        """The batch less the records that are known to be refused, and less all that depends on those."""
        if banned := self._writer.lessons.banned:
            for index in self._outcomes.still_open(batch):
                if findings := [banned[trait] for trait in sorted(self._traits_of(index)) if trait in banned]:
                    self._outcomes.reject(index, findings)
        batch = self._outcomes.still_open(batch)
        aside = set(chain.from_iterable(self._set_aside))
        if aside and (waiting := {index for index, _ in spread(aside, reverse(self._needs_of(batch)))}):
            self._set_aside[-1] += [index for index in batch if index in waiting]
            return [index for index in batch if index not in waiting]
        return batch

    def _send(self, batch: list[int], can_split: bool) -> None:
        def attempt() -> None:
            self._settle_uncertain(batch)
            if remaining := self._outcomes.still_open(batch):
                try:
                    self._write_once(remaining)
                except (TransientError, Refusal) as error:
                    # Storage checks groups while it writes; its other refusals, and 429, come before.
                    if error.reason == "Error on writing record" if isinstance(error, Refusal) else error.status != 429:
                        self._uncertain.update(remaining)
                    raise

        self._writer.platform.client.retries.run("storage", attempt, can_split)

    def _settle_uncertain(self, batch: list[int]) -> None:
        """Read back rather than resend, so that a lost reply costs no second version."""
        if unsure := self._uncertain.intersection(batch):
            changes = self._comparer.compare({index: self._texts[index] for index in unsure})
            self._outcomes.written(index for index in changes if not changes[index])
            self._uncertain -= unsure

    def _write_once(self, batch: list[int]) -> None:
        writer, ids = self._writer, [self._entries[index].id for index in batch]
        if writer.load.state.dry_run:
            versions = dict.fromkeys(ids, _VERSION_IN_DRY_RUN)
        else:
            versions = writer.platform.storage.attempt_write(ids, [self._texts[index] for index in batch])
        self._comparer.note_versions(versions)
        self._outcomes.written(batch)
        self._writes += 1
        writer.last_success = time.monotonic()
        writer.most_bytes_accepted = max(writer.most_bytes_accepted, self._size(batch))
        for index in batch if len(self._traits) > 1 else batch[:1]:
            writer.lessons.note_accepted(self._traits_of(index))

    def _narrow_refusal(self, batch: list[int], refusal: Refusal) -> None:
        writer = self._writer
        if refusal.status == 413:
            writer.most_bytes = min(writer.most_bytes, max(writer.most_bytes_accepted, self._size(batch) // 2))
        elif refusal.status not in _ABOUT_RECORDS or not refusal.from_service:
            raise PlatformError(str(refusal))
        elif writer.lessons.learn(refusal, {index: self._traits_of(index) for index in batch}):
            self._settle_uncertain(batch)
            self._store(batch)
            return
        atoms = self._atoms(batch)
        # Storage words a missing role and a forbidden record alike, but we could view all that we are writing.
        maybe_no_role = refusal.reason == "Access denied" and not writer.last_success
        if len(atoms) > 1 and maybe_no_role:
            self._store(atoms[0])
            self._store(batch)
        elif len(atoms) > 1:
            self._split(batch, suspect_rest=refusal.status != 413)
        elif maybe_no_role:
            raise PlatformError(f"{refusal} Writing needs the role service.storage.creator or service.storage.admin.")
        else:
            self._reject_atom(batch, refusal)

    def _reject_atom(self, atom: list[int], refusal: Refusal) -> None:
        writer = self._writer
        writer.lone_refusals += 1
        if writer.lone_refusals >= _LONE_REFUSALS_THAT_MEAN_ALL and not writer.last_success and not self._held:
            raise PlatformError(f"{refusal} It has refused every write so far, even of single records.")
        for index in atom:
            self._outcomes.reject(index, [refusal_finding(refusal, len(atom))])

    def _narrow_server_error(self, batch: list[int]) -> None:
        if len(self._atoms(batch)) > 1:
            self._split(batch)
        else:
            self._set_aside.append(batch)

    def _split(self, batch: list[int], suspect_rest: bool = False) -> None:
        atoms = self._atoms(batch)
        if len(atoms) == 1:
            message = f"Its cycle has {len(batch):,} new records; one request holds {MAX_RECORDS_PER_WRITE}."
            hint = "Load the records once without the references that close the cycle, then again with them."
            for index in batch:
                self._outcomes.reject(index, [Finding(Code.LIMIT_EXCEEDED, "", message, "cycle", hint)])
            return
        ends = list(accumulate(map(len, atoms[:-1])))
        middle = min(ends, key=lambda end: abs(2 * end - len(batch)))
        ordered = list(chain.from_iterable(atoms))
        first_was_sound = self._store(ordered[:middle])
        self._store(ordered[middle:], suspected=suspect_rest and first_was_sound)

    def _atoms(self, batch: list[int]) -> list[list[int]]:
        """The smallest groups that can be written alone, each after all that it needs."""
        members = set(batch)
        needs = {index: [t for t in targets if t in members] for index, targets in self._needs_of(batch).items()}
        atoms = list(components(needs))
        if len(atoms) > 1:
            return atoms
        # A reference to a record that is already stored cannot dangle, so a cycle may be cut there.
        return list(components({index: [t for t in needs[index] if t not in self._held] for index in batch}))

    def _needs_of(self, batch: list[int]) -> dict[int, list[int]]:
        return {index: self._writer.needs.get(index, []) for index in batch}

    def _traits_of(self, index: int) -> set[Trait]:
        if index not in self._traits:
            self._traits[index] = traits_of(decode(self._texts[index]), self._held.get(index))
        return self._traits[index]

    def _size(self, batch: list[int]) -> int:
        return sum(len(self._texts[index]) for index in batch)
