"""Judges drafts by their form and their schema, and turns them into entries of the load."""

import json
import re
from collections.abc import Iterable

from osdu_ingest.common.json_text import decode, encode
from osdu_ingest.errors import PlatformError
from osdu_ingest.inputs.placeholders import leftover_placeholders
from osdu_ingest.records.findings import Finding
from osdu_ingest.records.ids import KIND, SURROGATE_PREFIX, split_reference, unversioned_target
from osdu_ingest.records.references import Record, find_references, parent_references, parents, with_parent_versions
from osdu_ingest.schemas.catalog import Catalog
from osdu_ingest.schemas.field_types import FieldType
from osdu_ingest.stages.validate.datasets import dataset_findings
from osdu_ingest.stages.validate.drafts import Draft
from osdu_ingest.stages.validate.storage_rules import StorageRules
from osdu_ingest.state.load import Entry, Load, Outcome
from osdu_ingest.state.meter import Meter, Step
from osdu_ingest.state.work_folder import Interner, PartWriter

# This many bytes of drafts wait for their schemas to arrive. More would hide more latency, but cost memory.
_WINDOW_BYTES = 2 * 2**20
# Once the schemas are there, drafts are checked in small groups, while they are still in the processor's cache.
_GROUP_BYTES = 64 * 2**10


class RecordChecker:
    """Checks drafts, and builds the load from them."""

    def __init__(
        self, part: PartWriter, catalog: Catalog | None, partition: str | None, whitelist: list[str], meter: Meter
    ) -> None:
        self.load = Load()
        self._part, self._catalog, self._meter = part, catalog, meter
        self._storage_rules = StorageRules(partition)
        self._whitelist = [re.compile(pattern, re.IGNORECASE | re.MULTILINE) for pattern in whitelist]
        self._share = Interner()
        self._filling: dict[str, list[tuple[int, Record]]] = {}
        self._waiting: dict[str, list[tuple[int, Record]]] = {}
        self._filled_bytes = 0
        self._first_filling = 0
        # A text with a null waits here, since validation may remove the null. Later texts wait too, to keep order.
        self._unwritten: dict[int, bytes] = {}

    def add(self, draft: Draft) -> None:
        record, index, state = draft.record, len(self.load.entries), self.load.state
        record_id, kind = record.get("id"), record.get("kind")
        entry = Entry(
            record_id if type(record_id) is str and not record_id.startswith(SURROGATE_PREFIX) else "",
            kind if type(kind) is str else "",
            draft.section,
            draft.position,
            0,
            len(draft.text),
            surrogate_key=draft.surrogate_key,
        )
        if self._unwritten or b"null" in draft.text:
            self._unwritten[index] = draft.text
        else:
            entry.offset = self._part.append(draft.text)
        self.load.entries.append(entry)
        state.outcomes.append(Outcome.PENDING)
        state.stamp_marks.append(draft.stamp_marks)
        if draft.upload:
            state.uploads[index] = draft.upload
        findings = self._check(index, entry, draft) if draft.checkable else draft.findings
        if findings:
            self.load.reject(index, findings)
        if draft.warnings:
            self.load.warn(index, draft.warnings)
        self._share.entry(entry)
        self._filled_bytes += entry.size
        if self._filled_bytes > _GROUP_BYTES and (self._filled_bytes > _WINDOW_BYTES or self._can_check_at_once()):
            self._advance()

    def retract(self, first: int) -> None:
        """Take back the records from index `first` on, whose file turned out to be faulty."""
        state = self.load.state
        for index in range(first, len(self.load.entries)):
            state.findings.pop(index, None)
            state.warnings.pop(index, None)
            state.uploads.pop(index, None)
            self._unwritten.pop(index, None)
        self._first_filling = min(self._first_filling, first)
        del self.load.entries[first:], state.outcomes[first:], state.stamp_marks[first:]
        for queue in (*self._filling.values(), *self._waiting.values()):
            while queue and queue[-1][0] >= first:
                queue.pop()

    def field_types(self, kind: str) -> FieldType:
        return self._catalog.field_types(kind) if self._catalog else FieldType.of_record()

    def finish(self) -> Load:
        self._advance()
        self._advance()
        return self.load

    def _check(self, index: int, entry: Entry, draft: Draft) -> list[Finding]:
        record, kind, findings = draft.record, entry.kind, draft.findings
        if not draft.from_cells and b"{{" in draft.text:
            findings += leftover_placeholders(record)
        if faults := self._storage_rules.findings(record):
            findings += _elsewhere(findings, faults)
        if ":reference-data--" not in kind and not draft.upload and (faults := list(dataset_findings(kind, record))):
            findings += _elsewhere(findings, faults)
        if not findings:
            references = find_references(record)
            entry.references = self._not_whitelisted(references, record) if self._whitelist else tuple(references)
            entry.legal_tags = tuple((record.get("legal") or {}).get("legaltags") or ())
        if "ancestry" in record and parents(record):
            entry.open_parents = tuple(dict.fromkeys(filter(None, map(unversioned_target, parent_references(record)))))
            record = with_parent_versions(record, lambda _: 1)
        if (queue := self._filling.get(kind)) is None and self._catalog and KIND.fullmatch(kind):
            self._catalog.request(kind)
            queue = self._filling[kind] = []
        if queue is not None:
            queue.append((index, record))
        return findings

    def _not_whitelisted(self, references: Iterable[str], record: Record) -> tuple[str, ...]:
        text = json.dumps(record)
        unchecked = {match["value"] for pattern in self._whitelist for match in pattern.finditer(text)}
        # Storage itself insists on parents.
        kept = set(parent_references(record))
        return tuple(
            reference
            for reference in references
            if reference in kept or unchecked.isdisjoint((reference, split_reference(reference)[0]))
        )

    def _can_check_at_once(self) -> bool:
        return not self._catalog or all(map(self._catalog.has_arrived, self._waiting))

    def _advance(self) -> None:
        """Check the drafts that have been waiting. Those added since then take their place."""
        due, self._waiting, self._filling, self._filled_bytes = self._waiting, self._filling, {}, 0
        with self._meter.step(Step.VALIDATE):
            for kind, queue in due.items():
                if self._catalog and queue:
                    self._validate(self._catalog, kind, queue)
        for index, text in list(self._unwritten.items()):
            if index >= self._first_filling and b"null" in text:
                break
            entry = self.load.entries[index]
            entry.offset, entry.size = self._part.append(self._unwritten.pop(index)), len(text)
        self._first_filling = len(self.load.entries)

    def _validate(self, catalog: Catalog, kind: str, queue: list[tuple[int, Record]]) -> None:
        try:
            for index, findings, warnings, without_nulls in catalog.verdicts(kind, queue):
                if without_nulls is not None:
                    self._rewrite(index, without_nulls)
                if findings:
                    self._reject_further(index, findings)
                if warnings:
                    self.load.warn(index, warnings)
        except PlatformError as error:
            # Reading goes on without schemas, so that the report can still count every record.
            self.load.state.outage, self._catalog = str(error), None

    def _rewrite(self, index: int, record: Record) -> None:
        if "ancestry" in record:  # it was validated with stand-ins for the parents' versions
            record = record | {"ancestry": decode(self._unwritten[index])["ancestry"]}
        self._unwritten[index] = encode(record)
        if not record.get("data"):
            self._reject_further(
                index, [fault for fault in self._storage_rules.findings(record) if fault.path == "/data"]
            )

    def _reject_further(self, index: int, findings: list[Finding]) -> None:
        self.load.reject(index, _elsewhere(self.load.state.findings.get(index, []), findings))


def _elsewhere(known: list[Finding], new: list[Finding]) -> list[Finding]:
    """The new findings that do not merely repeat, in other words, one at the same place."""
    places = [f"{finding.path}/" for finding in known]
    return [
        finding
        for finding in new
        if not any(place.startswith(f"{finding.path}/") or f"{finding.path}/".startswith(place) for place in places)
        or not finding.path
    ]
