"""What each outcome means for a record, in words that are true for the kind of run."""

from collections import Counter

from osdu_ingest.common.phrases import agreeing, joined
from osdu_ingest.report.model import Report
from osdu_ingest.state.load import STORED, Outcome

_MEANINGS: dict[str, str] = {
    Outcome.CREATED: "new on the platform",
    Outcome.UPDATED: "stored as a new version",
    Outcome.UNCHANGED: "already on the platform",
    Outcome.DUPLICATE: "repeated in the input",
    Outcome.REJECTED: "not written",
    Outcome.PENDING: "not known to be stored",
    Outcome.SUPERSEDED: "a later change is kept",
    Outcome.VALID: "passed the offline checks",
    Outcome.MISSING: "not on the platform",
    Outcome.DIFFERENT: "stored with other content",
    Outcome.UNINDEXED: "absent or outdated in Search",
    Outcome.DELETED: "soft-deleted",
    Outcome.RESTORED: "as it was before",
}
_MEANINGS_WITHOUT_WRITING: dict[str, str] = {
    Outcome.CREATED: "would be new",
    Outcome.UPDATED: "would get a new version",
    Outcome.REJECTED: "would not be written",
    Outcome.PENDING: "not fully checked",
    Outcome.DELETED: "would be soft-deleted",
    Outcome.RESTORED: "would be as before",
}
_MEANINGS_IN_UNDO: dict[str, str] = {
    Outcome.UNCHANGED: "nothing to take back",
    Outcome.REJECTED: "cannot be taken back",
    Outcome.PENDING: "not known to be taken back",
}
_FATES: dict[str, str] = {
    **dict.fromkeys(STORED, "is|are on the platform"),
    Outcome.DUPLICATE: "repeats|repeat the id of another record",
    Outcome.PENDING: "is|are not known to be stored",
    Outcome.SUPERSEDED: "is|are left alone because of a later change",
    Outcome.VALID: "passed the offline checks",
    Outcome.MISSING: "is|are not on the platform",
    Outcome.DIFFERENT: "is|are stored with other content",
    Outcome.UNINDEXED: "is|are absent or outdated in Search",
    Outcome.DELETED: "was|were soft-deleted",
    Outcome.RESTORED: "was|were restored",
}
_FATES_WITHOUT_WRITING: dict[str, str] = {
    Outcome.CREATED: "would be written",
    Outcome.UPDATED: "would be written",
    Outcome.UNCHANGED: "is|are already on the platform",
    Outcome.PENDING: "was|were not fully checked",
    Outcome.DELETED: "would be soft-deleted",
    Outcome.RESTORED: "would be restored",
}
_FATES_IN_UNDO: dict[str, str] = {
    Outcome.UNCHANGED: "has|have nothing to take back",
    Outcome.PENDING: "is|are not known to be taken back",
}
_COPY_OF_A_REJECTED_RECORD = "repeats|repeat a rejected record"


def meanings(report: Report) -> dict[str, str]:
    words = _MEANINGS | ({} if report.writes else _MEANINGS_WITHOUT_WRITING)
    return words | (_MEANINGS_IN_UNDO if report.undoes else {}) | _in_a_rehearsal(report)


def _in_a_rehearsal(report: Report) -> dict[str, str]:
    """What an earlier folder would have stored is not on the platform yet."""
    return {Outcome.UNCHANGED: "would be stored already"} if report.route == "rehearsal" else {}


def fate_of_the_rest(report: Report) -> str:
    """What became of the records that are not rejected, such as `The other 9 records are on the platform.`"""
    fates = _fates(report)
    rest, any_rejected = sum(fates.values()), bool(report.counts.get(Outcome.REJECTED))
    if not rest:
        return "There are no other records." if any_rejected else "No record was read."
    if any_rejected:
        subject = "the other record" if rest == 1 else f"the other {rest:,} records"
    else:
        subject = "the record" if rest == 1 else f"the {rest:,} records"
        subject += "" if report.undoes else agreeing(rest, " that was|were read")
    if len(fates) == 1:
        return f"{subject.capitalize()} {agreeing(rest, *fates)}."
    return f"Of {subject}, {joined([f'{count:,} {agreeing(count, fate)}' for fate, count in fates.items()])}."


def _fates(report: Report) -> Counter[str]:
    words = _FATES | ({} if report.writes else _FATES_WITHOUT_WRITING) | (_FATES_IN_UNDO if report.undoes else {})
    words |= _in_a_rehearsal(report)
    fates: Counter[str] = Counter()
    for outcome, count in report.counts.items():
        if outcome != Outcome.REJECTED:
            fates[words.get(outcome, f"is|are {outcome}")] += count
    fates[_COPY_OF_A_REJECTED_RECORD] = copies = _copies_of_rejected_records(report)
    fates[words[Outcome.DUPLICATE]] -= copies
    return +fates


def _copies_of_rejected_records(report: Report) -> int:
    copies = report.ids.get(Outcome.DUPLICATE, [])
    rejected = set(copies)
    for outcome, ids in report.ids.items():
        if outcome != Outcome.DUPLICATE and rejected:
            rejected.difference_update(ids)
    return sum(each in rejected for each in copies)
