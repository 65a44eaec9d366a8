"""The second stage: treat all parts as one load, and reject what could not stand on the platform."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from osdu_ingest.errors import PlatformError, UsageError
from osdu_ingest.findings import Code, Finding
from osdu_ingest.graph import reverse, spread
from osdu_ingest.ids import MAX_ID_BYTES, split_reference
from osdu_ingest.jsontext import decode
from osdu_ingest.linking.ancestry import reject_impossible_ancestry
from osdu_ingest.linking.cycles import reject_oversized_cycles
from osdu_ingest.linking.duplicates import settle_duplicates
from osdu_ingest.linking.hints import NearMatches
from osdu_ingest.linking.links import links_within
from osdu_ingest.linking.lookup import Gap, Lookup
from osdu_ingest.load import Load, Outcome
from osdu_ingest.meter import Meter, Step
from osdu_ingest.platform.legal import MAX_TAGS_PER_CALL
from osdu_ingest.platform.services import Platform
from osdu_ingest.reading.stamps import warn_of_unused_stamps
from osdu_ingest.references import reference_paths
from osdu_ingest.settings import LoadOptions
from osdu_ingest.threads import Pool, evenly
from osdu_ingest.work import RecordTexts, WorkFolder


def check_references(
    work: WorkFolder,
    parts: Sequence[str],
    options: LoadOptions,
    platform: Platform | None,
    meter: Meter,
) -> Load:
    """Without a platform, outside references and legal tags pass. An outage is noted in the load's state."""
    meter.begin("check references", Step.LINK)
    with meter.step(Step.WORK_FILES):
        work.forget(parts, "checked", "saved")
        load = work.read(parts, "validated")
    if load.state.outage:
        raise UsageError(f"Validation did not finish, so run it again first: {load.state.outage}")
    with RecordTexts(work, load) as texts:
        by_id = settle_duplicates(load, texts, options.on_conflict)
        warn_of_unused_stamps(load, options)
        if options.strict:
            _reject_for_warnings(load)
        try:
            _Check(load, by_id, texts, meter).run(platform)
        except PlatformError as error:
            load.state.outage = str(error)
    load.state.measures.append(meter.measures())
    work.write(load, "checked")
    return load


def _reject_for_warnings(load: Load) -> None:
    while load.state.warnings:
        index, warnings = load.state.warnings.popitem()
        if load.state.outcomes[index] is not Outcome.DUPLICATE:
            load.reject(index, warnings)


class _Check:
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
                lookup = Lookup(platform, pool, self._meter)
                self._check_outside(platform, pool, lookup)
                held = self._held_despite_rejection(lookup, dependants)
        else:
            self._reject_for({reference: Gap.ABSENT for reference in self._outside() if self._cannot_hold(reference)})
            reject_oversized_cycles(load, needs)
        for dependant, target in spread(load.having(Outcome.REJECTED), dependants, stops_at=held):
            load.reject_dependant(dependant, target, self._paths(dependant)[f"{load.entries[target].id}:"])

    def _check_outside(self, platform: Platform, pool: Pool, lookup: Lookup) -> None:
        entries = self._load.entries
        tags = sorted({tag for tags in {entries[i].legal_tags for i in self._sound()} for tag in tags})
        tag_checks = [pool.submit(platform.legal.invalid_tags, batch) for batch in evenly(tags, MAX_TAGS_PER_CALL)]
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
        return [reference for reference in references if reference[-1] != ":" or reference[:-1] not in self._by_id]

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
        """Ask in one round about every record that rejection might reach, however long the chain."""
        rejected = list(self._load.having(Outcome.REJECTED))
        at_risk = rejected + [dependant for dependant, _ in spread(rejected, dependants)]
        named = ((index, f"{self._load.entries[index].id}:") for index in at_risk if index in dependants)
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
    if gap is Gap.NO_SUCH_VERSION:
        message = f"Refers to version {version} of {record_id}, which Storage does not have."
    elif version is not None:
        message = f"Refers to version {version} of {record_id}, which is not on the platform."
    else:
        message = f"Refers to {record_id}, which is neither in this load nor on the platform."
    if version is not None:
        hint = hint or f"To mean the latest version, even of a record in this load, write {record_id}:"
    return Finding(Code.MISSING_REFERENCE, path, message, record_id, hint)
