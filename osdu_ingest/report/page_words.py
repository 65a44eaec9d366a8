"""What the report page says about a load, in plain words."""

from typing import NamedTuple

from osdu_ingest.load import Outcome
from osdu_ingest.report.model import Report
from osdu_ingest.wording import counted

_MEANINGS: dict[str, str] = {
    Outcome.CREATED: "new on the platform",
    Outcome.UPDATED: "a new version",
    Outcome.UNCHANGED: "already there",
    Outcome.DUPLICATE: "repeated in the load",
    Outcome.REJECTED: "to be corrected",
    Outcome.PENDING: "not stored yet",
    Outcome.SUPERSEDED: "a later load stands",
    Outcome.VALID: "passed the checks",
}
_PREDICTIONS: dict[str, str] = {Outcome.CREATED: "would be new", Outcome.UPDATED: "would change"}


class Status(NamedTuple):
    title: str
    detail: str


def status(report: Report) -> Status:
    if report.status == "no-input":
        return Status("No readable input", "No manifest could be read, so nothing was written.")
    if report.status == "unfinished":
        if report.dry_run or _offline(report):
            return Status("The check is unfinished", "Run it again for the remaining outcomes.")
        return Status("The load is unfinished", "Running it again stores the rest and rewrites nothing.")
    total, rejected = sum(report.counts.values()), len(report.rejected)
    fate = "valid" if _offline(report) else "ready to load" if report.dry_run else "on the platform"
    if report.ok:
        return Status(
            f"Every record is {fate}" if total else "The input holds no records", f"{counted(total, 'record')} read."
        )
    losses = [f"{rejected:,} of {counted(total, 'record')}"] if rejected else []
    if report.rejected_files:
        losses.append(counted(len(report.rejected_files), "file"))
    title = f"{' and '.join(losses)} {'would be rejected' if report.dry_run else 'rejected'}"
    return Status(title, f"All other records are {fate}." if total > rejected else "No record passed.")


def meanings(report: Report) -> dict[str, str]:
    return _MEANINGS | _PREDICTIONS if report.dry_run else _MEANINGS


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:,.1f} s"


def _offline(report: Report) -> bool:
    return Outcome.VALID in report.counts
