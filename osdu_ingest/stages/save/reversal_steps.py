"""What an undo or a pruning has decided for one record."""

import sys
from functools import lru_cache

import msgspec

from osdu_ingest.common.json_text import decode, encode, encode_sorted
from osdu_ingest.history.history import EventNote
from osdu_ingest.history.journal import Event
from osdu_ingest.history.tables import digest
from osdu_ingest.platform.storage import StoredRecord
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.records.ids import reference_to, split_reference
from osdu_ingest.records.references import Record, find_references, parent_references
from osdu_ingest.state.load import Entry, Outcome

HIDDEN = Finding(Code.NO_ACCESS, "/id", "You may no longer view this record.", "view")


class Step(msgspec.Struct, gc=False):
    """What is to become of one record. While its outcome is `pending`, it is to be deleted or restored."""

    entry: Entry
    outcome: Outcome = Outcome.PENDING
    finding: Finding | None = None
    deletes: bool = False
    content: EventNote | None = None  # its `before` is restored, or is the record whose delete is repeated
    source: EventNote | None = None  # its `source` holds again after the restore
    repeats: bool = False  # an earlier request took effect, but Search may not have heard of it
    seen: bytes | None = None  # the digest of what was stored when this was decided
    version: int | None = None
    owners: tuple[str, ...] = ()

    @classmethod
    def about(cls, record_id: str, place: str, stored: StoredRecord | None, content: Record | None = None) -> "Step":
        """A pending step for a record. A caller that has `stored.content()` at hand may pass it, to save time."""
        step = cls(Entry(record_id, sys.intern(stored.kind) if stored else "", place, -1, 0, 0))
        if stored:
            step.seen, step.version = _digest_of(content or stored.content()), stored.version
            step.owners = tuple(map(sys.intern, stored.owners))
        return step

    def has_seen(self, content: Record | None) -> bool:
        """Whether the stored record is still as it was when this was decided. None stands for an absent one."""
        return (_digest_of(content) if content else None) == self.seen

    def describe(self, record: Record) -> "Step":
        """Note what the order and size of the requests depend on."""
        entry = self.entry
        entry.kind, entry.size = sys.intern(record["kind"]), len(encode(record))
        entry.references = tuple(dict.fromkeys(map(_without_version, find_references(record))))
        if not self.deletes and "ancestry" in record:
            entry.open_parents = tuple(split_reference(parent)[0] for parent in parent_references(record))
        return self

    def repeating_delete(self, note: EventNote, delete: Event) -> "Step":
        self.deletes = self.repeats = True
        self.content, self.version = note, delete.version_before
        return self.describe(decode(delete.before))

    def refuse(self, finding: Finding) -> "Step":
        self.outcome, self.finding = Outcome.REJECTED, finding
        return self

    def needless(self) -> "Step":
        self.outcome = Outcome.UNCHANGED
        return self


def _digest_of(content: Record) -> bytes:
    return digest(encode_sorted(content))


@lru_cache(maxsize=8192)  # many records refer to the same few
def _without_version(reference: str) -> str:
    return sys.intern(reference_to(split_reference(reference)[0]))
