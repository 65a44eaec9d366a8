"""What the terminal and the page say about a run's result, in plain words."""

from collections import Counter
from typing import NamedTuple

from rich.filesize import decimal

from osdu_ingest.common.phrases import agreeing, counted, joined, printable
from osdu_ingest.report.model import Report
from osdu_ingest.state.load import STORED, Outcome

REINDEX = (
    "Search may only be slow. If the records stay unindexed, load the same sources with osdu-ingest run --reindex."
)
REUPLOAD = "To upload these files again, load the same sources with osdu-ingest run --files FOLDER --download."

_INPUTS_NAMED = 3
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
_ALL_IS_WELL = {
    "load": "Every record is on the platform",
    "dry-run": "Every record passed the dry run",
    "validate": "Every record passed the offline checks",
    "verify": "The platform holds every record of the input",
}
_REJECTED = {"load": "rejected", "dry-run": "would be rejected", "validate": "failed the offline checks"}
_UPLOADED = {"load": "uploaded", "verify": "missing or different"}
_NOT_UPLOADED = {"validate": "found", "verify": "not confirmed", "dry-run": "left out"}


class StatusText(NamedTuple):
    """The page's heading, and the sentence under it."""

    title: str
    detail: str


def run_name(report: Report) -> str:
    """What kind of run this was, such as `dry run`."""
    if report.undoes:
        return "dry run of an undo" if report.dry_run else "undo"
    return {"dry-run": "dry run", "validate": "validation", "verify": "verification"}.get(report.mode, "load")


def headline(report: Report) -> str:
    """One line, such as `12 records: 9 created, 3 rejected.` The report's notes follow on it."""
    line = counted(report.total, "record") + (f": {outcome_counts(report.counts)}." if report.total else ".")
    if report.rejected_files:
        line += f" {counted(len(report.rejected_files), 'file')} rejected."
    if report.pruned:
        line += f" {len(report.pruned):,} pruned."
    if report.withdrawn:
        line += f" {len(report.withdrawn):,} withdrawn."
    if report.status == "no-input":
        line = f"No readable input. {line}"
    return _sentences(f"Dry run, nothing written. {line}" if report.dry_run else line, *report.notes)


def outcome_counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items() if count)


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


def input_names(report: Report) -> str:
    return printable(joined([each.name for each in report.inputs], _INPUTS_NAMED))


def files_line(report: Report) -> str:
    """Such as `Files: 2 uploaded (1.5 MB), 1 already on the platform (20.0 kB).`, or nothing if the load has none."""
    if not (uploads := report.uploads):
        return ""
    fates = {
        _UPLOADED.get(report.mode, "would be uploaded"): uploads.uploaded,
        "already on the platform": uploads.already_stored,
        _NOT_UPLOADED.get(report.mode, "not uploaded"): uploads.not_uploaded,
    }
    parts = [f"{count.files:,} {fate} ({decimal(count.bytes)})" for fate, count in fates.items() if count.files]
    return f"Files: {', '.join(parts)}." if parts else ""


def uploads_title(report: Report) -> str:
    return "Uploaded files" if report.mode == "load" else "Files to upload"


def causes_title(report: Report) -> str:
    if report.undoes:
        return "Why records cannot be taken back"
    return f"Why records {'were' if report.writes else 'would be'} rejected"


def reupload_remedy(report: Report) -> str:
    """Only `verify` needs one, since a load that finds a damaged file uploads it."""
    return REUPLOAD if report.mode == "verify" and report.uploads and report.uploads.damaged else ""


def pruning_refusal(report: Report) -> str:
    """Why nothing is pruned although that was asked for, or nothing."""
    opening = "Nothing would be pruned." if report.dry_run else "Nothing was pruned."
    return _sentences(opening, report.not_pruned) if report.not_pruned else ""


def status(report: Report) -> StatusText:
    if report.status == "unfinished":
        return StatusText(f"The {run_name(report)} is unfinished", _how_to_finish(report))
    if report.status == "no-input":
        consequence = "written" if report.writes else "checked"
        return StatusText("No readable input", f"No record could be read, so nothing was {consequence}.")
    title = _undo_title(report) if report.undoes else _title(report)
    fate = fate_of_the_rest(report) if report.total else ""
    return StatusText(
        title, _sentences(_untold_rejections(report), fate, _pruned(report), pruning_refusal(report), *report.notes)
    )


def meanings(report: Report) -> dict[str, str]:
    return (
        _MEANINGS | ({} if report.writes else _MEANINGS_WITHOUT_WRITING) | (_MEANINGS_IN_UNDO if report.undoes else {})
    )


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:,.1f} s"


def _fates(report: Report) -> Counter[str]:
    words = _FATES | ({} if report.writes else _FATES_WITHOUT_WRITING) | (_FATES_IN_UNDO if report.undoes else {})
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


def _title(report: Report) -> str:
    if report.status == "differences":
        if report.counts.get(Outcome.MISSING) or report.counts.get(Outcome.DIFFERENT):
            return "The platform differs from the input"
        return f"Search lacks the latest version of {counted(report.counts.get(Outcome.UNINDEXED, 0), 'record')}"
    losses = [f"{len(report.rejected):,} of {counted(report.total, 'record')}"] if report.rejected else []
    if report.rejected_files:
        losses.append(counted(len(report.rejected_files), "file"))
    if losses:
        return f"{joined(losses)} {_REJECTED.get(report.mode, 'could not be compared')}"
    if report.not_pruned:
        return "Pruning would be refused" if report.dry_run else "Pruning was refused"
    if not report.total:
        return "The input holds no records"
    # Somebody may have deleted a superseded record, and an overridden copy is not what was stored or checked.
    if report.counts.get(Outcome.SUPERSEDED) or report.overridden:
        return f"No record {'was' if report.writes else 'would be'} rejected"
    return _ALL_IS_WELL[report.mode]


def _undo_title(report: Report) -> str:
    run = f"The run {report.undoes}"
    if not (report.counts.get(Outcome.DELETED) or report.counts.get(Outcome.RESTORED)):
        return f"{run} has nothing to take back" if report.ok else f"{run} cannot be undone any further"
    return f"{run} {'would be' if report.dry_run else 'is'} undone{'' if report.ok else ' in part'}"


def _how_to_finish(report: Report) -> str:
    again = "Correct the credentials or their roles, and run it again." if report.access_denied else "Run it again."
    if not report.writes:
        return f"{again} It has changed nothing on the platform."
    return f"{again} It then does only what is still left to do."


def _untold_rejections(report: Report) -> str:
    """Where the title is about something else, the rejected records must be named before the other ones."""
    if not (report.rejected and (report.undoes or report.status == "differences")):
        return ""
    fate = "cannot be taken back" if report.undoes else "could not be compared"
    return f"{counted(len(report.rejected), 'record')} {fate}."


def _pruned(report: Report) -> str:
    if not (number := len(report.pruned)):
        return ""
    verb = "would soft-delete" if report.dry_run else "soft-deleted"
    return f"Pruning {verb} {counted(number, 'record')} that {agreeing(number, 'is|are')} no longer in the input."


def _sentences(*sentences: str) -> str:
    return " ".join(map(printable, filter(None, sentences)))
