"""Works out which of our writes a stored record has been through, even if a run ended without an answer."""

from collections.abc import Mapping, Sequence

from osdu_ingest.history.history import EventNote, History
from osdu_ingest.history.journal import Event, record_in
from osdu_ingest.platform.storage import Storage
from osdu_ingest.records.equality import differences
from osdu_ingest.records.merging import changed_fields
from osdu_ingest.records.references import Record

_SAMPLED_FOR_A_TRACE = 3
_MOST_MICROSECONDS_LATE = 3600 * 10**6  # this leaves room for retries and for clocks that differ


def last_landed(history: History, notes: Sequence[EventNote], stored: Record, version: int) -> EventNote | None:
    """The latest event that the stored record has been through."""
    for note in reversed(notes):
        if note.ending == "done" or (note.action == "write" and has_landed(history.event(note), stored, version)):
            return note
    return None


def has_landed(write: Event, stored: Record, version: int) -> bool:
    """Storage writes a record whole, so the write has landed if any one of its changes shows."""
    before, sent = record_in(write.before), write.as_stored() or {}
    if before is None:
        return True
    meant = changed_fields(before, sent)
    return version != write.version_before and (not meant or not meant <= changed_fields(sent, stored))


def latest_to_land(history: History, last: EventNote, stored: Record, version: int) -> Event:
    """The event of `last`, unless an earlier write that got no answer has landed over it since.

    Such a write would otherwise pass for somebody else's edit, and be kept by every later load. But the same content
    from long after the write, or after the write was seen to land, is somebody's real edit.
    """
    event = history.event(last)
    if version == last.version:
        return event
    # A version is a time in microseconds, and an order is one in nanoseconds.
    sent_after = (version - _MOST_MICROSECONDS_LATE) * 1000
    recent = [note for note in history.trails([last.id])[last.id] if sent_after < note.order <= last.order]
    if all(note.ending for note in recent if note != last):
        return event
    events = history.events(recent)
    # A write that a later run has already found on the platform cannot land again.
    if is_as_sent(event, stored) or any(are_same(record_in(each.before), stored) for each in events):
        return event
    unanswered = [each for note, each in zip(recent, events, strict=True) if note.ending is None]
    return next((each for each in reversed(unanswered) if is_as_sent(each, stored)), event)


def is_as_sent(event: Event, stored: Record | None) -> bool:
    """Whether the record is just as the event left it. None stands for a record that is not on the platform."""
    return are_same(event.as_stored(), stored)


def are_same(one: Record | None, other: Record | None) -> bool:
    if one is None or other is None:
        return one is other
    # Seeing that the data differs is far quicker than finding out where.
    return (one.get("data") or {}) == (other.get("data") or {}) and not any(differences(one, other))


def deleted_by_others(storage: Storage, gone: Mapping[str, Sequence[EventNote]], all_are_gone: bool) -> set[str]:
    """Storage no longer returns the records in `gone`. Those of which it still lists versions were deleted."""
    ids = [record_id for record_id, notes in gone.items() if notes[-1].action != "delete"]

    def was_deleted(record_id: str) -> bool:
        notes, versions = gone[record_id], storage.listed_versions(record_id)
        if notes[0].ending == "done" and notes[0].action != "delete":
            return versions is None or bool(versions)
        # Our write may never have landed, and then the trace is an older one. A version is a time in microseconds.
        sent_at = min(note.order for note in notes if note.ending != "done")
        return max(versions or [0]) // 1000 >= sent_at // 1_000_000

    # A platform that was wiped or rebuilt must not cost a call for each record.
    step = max((len(ids) - 1) // (_SAMPLED_FOR_A_TRACE - 1), 1)
    if all_are_gone and step > 1 and not any(map(was_deleted, ids[::step])):
        return set()
    return set(filter(was_deleted, ids))
