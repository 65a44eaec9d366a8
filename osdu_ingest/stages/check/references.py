"""Rejects the records whose references or legal tags do not hold, and all that depend on them."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from osdu_ingest.common.batches import evenly
from osdu_ingest.common.graph import reverse, spread
from osdu_ingest.common.json_text import decode
from osdu_ingest.common.threads import Pool
from osdu_ingest.platform.legal import MAX_TAGS_PER_CALL
from osdu_ingest.platform.services import Platform
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.records.ids import MAX_ID_BYTES, reference_to, split_reference, unversioned_target
from osdu_ingest.records.references import reference_paths
from osdu_ingest.stages.check.ancestry import reject_impossible_ancestry
from osdu_ingest.stages.check.cycles import reject_oversized_cycles
from osdu_ingest.stages.check.dispensable import Dispensable
from osdu_ingest.stages.check.hints import NearMatches
from osdu_ingest.stages.check.lookup import Gap, Lookup
from osdu_ingest.state.links import links_within
from osdu_ingest.state.load import Load, Outcome
from osdu_ingest.state.meter import Meter, Step
from osdu_ingest.state.work_folder import RecordTexts


class ReferenceCheck:
    """Without a platform, legal tags and references outside the load pass."""

    def __init__(self, load: Load, by_id: dict[str, int], texts: RecordTexts, meter: Meter) -> None:
        self._load, self._by_id, self._texts, self._meter = load, by_id, texts, meter

    def run(self, platform: Platform | None) -> None:
        load = self._load
        needs = links_within(load, load.having(Outcome.PENDING), self._by_id)
        reject_impossible_ancestry(load, self._by_id, needs)
        dependants = reverse(needs)
        held: set[int] = set()
        if platform:
            with Pool(platform.storage.readers) as pool:
                lookup = Lookup(platform, pool, self._meter, load.state.notes)
                self._check_outside(platform, pool, lookup)
                held = self._held_despite_rejection(lookup, dependants)
        else:
            self._reject_for({reference: Gap.ABSENT for reference in self._outside() if self._cannot_hold(reference)})
            reject_oversized_cycles(load, needs)
        for dependant, target in spread(load.having(Outcome.REJECTED), dependants, stops_at=held):
            load.reject_dependant(dependant, target, self._paths(dependant)[reference_to(load.entries[target].id)])

    def _check_outside(self, platform: Platform, pool: Pool, lookup: Lookup) -> None:
        entries = self._load.entries
        tags = sorted({tag for tags in {entries[i].legal_tags for i in self._sound()} for tag in tags})
        consequence = "Legal tags were left for Storage to check when it writes."
        legal = Dispensable(platform.legal.invalid_tags, consequence, self._load.state.notes)
        tag_checks = [pool.submit(legal, batch) for batch in evenly(tags, MAX_TAGS_PER_CALL)]
        references = self._outside()
        gaps = {reference: Gap.ABSENT for reference in references if self._cannot_hold(reference)}
        gaps |= lookup.gaps(reference for reference in references if reference not in gaps)
        with self._meter.step(Step.WAIT_FOR_LEGAL):
            invalid_tags = {tag: _tag_finding(tag, why) for check in tag_checks for tag, why in check.result().items()}
        self._reject_for(gaps, invalid_tags, lookup.latest)

    def _sound(self) -> Iterator[int]:
        return self._load.having(Outcome.PENDING)

    def _outside(self) -> list[str]:
        """The references that only the platform can satisfy."""
        references = {reference: None for index in self._sound() for reference in self._load.entries[index].references}
        return [reference for reference in references if unversioned_target(reference) not in self._by_id]

    def _cannot_hold(self, reference: str) -> bool:
        """Whether it is plain, without asking, that no platform satisfies the reference."""
        partition = self._load.state.partition
        return (
            reference in self._by_id  # an id that ends in digits, which without its colon reads as a version
            or len(split_reference(reference)[0]) > MAX_ID_BYTES
            or (partition is not None and reference.partition(":")[0].lower() != partition.lower())
        )

    def _reject_for(
        self, gaps: dict[str, Gap], invalid_tags: Mapping[str, Finding] = {}, found: Iterable[str] = ()
    ) -> None:
        if not gaps and not invalid_tags:
            return
        hint = cache(
            NearMatches(dict.fromkeys([*self._by_id, *found]) if gaps else (), self._load.state.partition).hint
        )
        for index in self._sound():
            entry = self._load.entries[index]
            findings = [invalid_tags[tag] for tag in entry.legal_tags if tag in invalid_tags]
            if unmet := [reference for reference in entry.references if reference in gaps]:
                paths = self._paths(index)
                findings += [_gap_finding(ref, gaps[ref], paths[ref], hint(ref)) for ref in unmet]
            if findings:
                self._load.reject(index, findings)

    def _held_despite_rejection(self, lookup: Lookup, dependants: dict[int, list[int]]) -> set[int]:
        """Of the rejected records and all that depend on them, those that the platform already holds."""
        rejected = list(self._load.having(Outcome.REJECTED))
        at_risk = rejected + [dependant for dependant, _ in spread(rejected, dependants)]
        named = ((index, reference_to(self._load.entries[index].id)) for index in at_risk if index in dependants)
        references = {index: reference for index, reference in named if not self._cannot_hold(reference)}
        gaps = lookup.gaps(references.values())
        return {index for index, reference in references.items() if reference not in gaps}

    def _paths(self, index: int) -> dict[str, str]:
        return reference_paths(decode(self._texts.one(index)))


def _tag_finding(tag: str, reason: str) -> Finding:
    return Finding(Code.INVALID_LEGAL, "/legal/legaltags", f"The legal tag {tag} is not valid: {reason}.", tag)


def _gap_finding(reference: str, gap: Gap, path: str, hint: str | None) -> Finding:
    record_id, version = split_reference(reference)
    if gap is Gap.HIDDEN:
        return Finding(Code.NO_ACCESS, path, f"Refers to {record_id}, which you may not view.", "view")
    if gap is Gap.BLOCKED:
        message = f"Refers to {record_id}, but a gateway or firewall blocks every request that holds this id."
        return Finding(Code.NO_ACCESS, path, message, "firewall", "Ask the platform's operator to let it through.")
    if gap is Gap.NO_SUCH_VERSION:
        message = f"Refers to version {version} of {record_id}, which Storage does not have."
    elif version is not None:
        message = f"Refers to version {version} of {record_id}, which is not on the platform."
    else:
        message = f"Refers to {record_id}, which is neither in this load nor on the platform."
    if version is not None:
        hint = hint or f"To mean the latest version, even of a record in this load, write {record_id}:"
    return Finding(Code.MISSING_REFERENCE, path, message, record_id, hint)
