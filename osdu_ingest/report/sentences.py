"""What the terminal and the page say about a load, in plain words."""

from typing import NamedTuple

from rich.filesize import decimal

from osdu_ingest.common.phrases import counted, printable
from osdu_ingest.report.model import Report
from osdu_ingest.state.load import Outcome

REINDEX = (
    "Search may only be slow. If the records stay unindexed, load the same sources with osdu-ingest run --reindex."
)
REUPLOAD = "To upload these files again, load the same sources with osdu-ingest run --files FOLDER --download."

_MEANINGS: dict[str, str] = {
    Outcome.CREATED: "new on the platform",
    Outcome.UPDATED: "a new version",
    Outcome.UNCHANGED: "already there",
    Outcome.DUPLICATE: "repeated in the load",
    Outcome.REJECTED: "to be corrected",
    Outcome.PENDING: "not stored yet",
    Outcome.SUPERSEDED: "a later change stands",
    Outcome.VALID: "passed the checks",
    Outcome.MISSING: "not on the platform",
    Outcome.DIFFERENT: "stored with other content",
    Outcome.UNINDEXED: "absent or stale in Search",
    Outcome.DELETED: "soft-deleted",
    Outcome.RESTORED: "as it was before",
}
_FATES = {"load": "on the platform", "dry-run": "ready to load", "validate": "valid", "verify": "on the platform"}
_UPLOADED = {"load": "uploaded", "verify": "missing or different"}
_NOT_UPLOADED = {"validate": "found", "verify": "not confirmed", "dry-run": "left out"}
_PREDICTIONS: dict[str, str] = {
    Outcome.CREATED: "would be new",
    Outcome.UPDATED: "would change",
    Outcome.DELETED: "would be soft-deleted",
    Outcome.RESTORED: "would be as before",
}
_MEANINGS_IN_UNDO: dict[str, str] = {
    Outcome.UNCHANGED: "nothing to take back",
    Outcome.REJECTED: "left as it is",
    Outcome.PENDING: "not taken back yet",
}


class StatusText(NamedTuple):
    """The page's heading, and the sentence under it."""

    title: str
    detail: str


def headline(report: Report) -> str:
    """One line, such as `12 records: 9 created, 3 rejected.` The report's notes follow on it."""
    counts = ", ".join(f"{count:,} {outcome}" for outcome, count in report.counts.items() if count)
    line = counted(sum(report.counts.values()), "record") + (f": {counts}." if counts else ".")
    if report.rejected_files:
        line += f" {counted(len(report.rejected_files), 'file')} rejected."
    if report.pruned:
        line += f" {len(report.pruned):,} pruned."
    if report.withdrawn:
        line += f" {len(report.withdrawn):,} withdrawn."
    if report.status == "no-input":
        line = f"No readable input. {line}"
    return _with_notes(f"Dry run, nothing written. {line}" if report.dry_run else line, report)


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
    return f"Files: {', '.join(parts)}."


def uploads_title(report: Report) -> str:
    return "Uploaded files" if report.mode == "load" else "Files to upload"


def reupload_remedy(report: Report) -> str:
    """Only `verify` needs one, since a load that finds a damaged file uploads it."""
    return REUPLOAD if report.mode == "verify" and report.uploads and report.uploads.damaged else ""


def status(report: Report) -> StatusText:
    if report.undoes:
        return _undo_status(report)
    if report.status == "no-input":
        return StatusText("No readable input", "No manifest could be read, so nothing was written.")
    if report.status == "unfinished":
        if report.access_denied:
            title = f"The {'load' if report.mode == 'load' else 'check'} is unfinished"
            return StatusText(title, "It cannot finish until the credentials or their roles are corrected.")
        if report.mode != "load":
            return StatusText("The check is unfinished", "Run it again for the remaining outcomes.")
        return StatusText("The load is unfinished", "Running it again stores the rest and rewrites nothing.")
    total, rejected = sum(report.counts.values()), len(report.rejected)
    fate = _FATES[report.mode]
    if report.status == "differences":
        return _differences(report)
    if report.ok:
        title = f"Every record is {fate}" if total else "The input holds no records"
        return StatusText(title, _with_notes(f"{counted(total, 'record')} read.", report))
    if report.not_pruned and not (rejected or report.rejected_files):
        return StatusText("Nothing was pruned", _with_notes(printable(report.not_pruned), report))
    losses = [f"{rejected:,} of {counted(total, 'record')}"] if rejected else []
    if report.rejected_files:
        losses.append(counted(len(report.rejected_files), "file"))
    title = f"{' and '.join(losses)} {'would be rejected' if report.dry_run else 'rejected'}"
    detail = f"All other records are {fate}." if total > rejected else "No record passed."
    if report.not_pruned:
        detail += printable(f" Nothing was pruned. {report.not_pruned}")
    return StatusText(title, _with_notes(detail, report))


def _undo_status(report: Report) -> StatusText:
    if report.status == "unfinished":
        first = "Correct the credentials or their roles. " * report.access_denied
        return StatusText("The undo is unfinished", f"{first}Running it again takes back the rest.")
    extent = "undone" if report.ok else "undone in part"
    return StatusText(f"The run {report.undoes} {'would be' if report.dry_run else 'is'} {extent}", headline(report))


def _with_notes(text: str, report: Report) -> str:
    return " ".join([text, *map(printable, report.notes)])


def _differences(report: Report) -> StatusText:
    unindexed = report.counts.get(Outcome.UNINDEXED)
    detail = f"{headline(report)} {REINDEX}" if unindexed else headline(report)
    if unindexed and not (report.counts.get(Outcome.MISSING) or report.counts.get(Outcome.DIFFERENT)):
        return StatusText(f"Search lacks the latest version of {counted(unindexed, 'record')}", detail)
    return StatusText("The platform differs from the manifests", detail)


def meanings(report: Report) -> dict[str, str]:
    return _MEANINGS | (_PREDICTIONS if report.dry_run else {}) | (_MEANINGS_IN_UNDO if report.undoes else {})


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:,.1f} s"
