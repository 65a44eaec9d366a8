"""What the terminal and the page say about a run's result, in plain words."""

from typing import NamedTuple

from rich.filesize import decimal

from osdu_ingest.common.phrases import agreeing, counted, joined, printable
from osdu_ingest.report.fates import fate_of_the_rest, meanings
from osdu_ingest.report.model import Report
from osdu_ingest.state.load import Outcome

REINDEX = (
    "Search may only be slow. If the records stay unindexed, load the same sources with osdu-ingest run --reindex."
)
REUPLOAD = "To upload these files again, load the same sources with osdu-ingest run --files FOLDER --download."

_INPUTS_NAMED = 3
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


def input_names(report: Report) -> str:
    return printable(joined([each.name for each in report.inputs], _INPUTS_NAMED))


def files_line(report: Report) -> str:
    """Such as `Files: 2 uploaded (1.5 MB), 1 already on the platform (20.0 kB).`, or nothing if the load has none."""
    if not (uploads := report.uploads):
        return ""
    fates = {
        _UPLOADED.get(report.mode, "would be uploaded"): uploads.uploaded,
        meanings(report)[Outcome.UNCHANGED]: uploads.already_stored,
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


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:,.1f} s"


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
