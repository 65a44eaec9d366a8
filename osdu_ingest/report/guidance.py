"""Tells a newcomer what kind of report this is, what its run did not check, and what to do next."""

from collections.abc import Iterator

from osdu_ingest.records.findings import Code
from osdu_ingest.report.model import Report
from osdu_ingest.report.sentences import REINDEX, reupload_remedy
from osdu_ingest.state.load import Outcome

_PURPOSES = {
    "load": "A load checks each record of the input, and writes those that pass and differ from what is stored.",
    "dry-run": "A dry run checks the input against the platform and shows what a load would do. It writes nothing.",
    "validate": "A validation checks the input against a folder of schemas. It does not contact the platform.",
    "verify": "A verification compares each record of the input with the one on the platform. It writes nothing.",
}
_STOPPED_EARLY = "The run stopped early, so the counts may lack records, and more may be rejected."
_UNCHECKED = {
    "load": "Whether Search shows the records. To check that, run osdu-ingest verify --search.",
    "dry-run": (
        "Your right to write, the ACL's groups, country codes and policies. Storage checks these only when it "
        "writes, so a load may still reject records."
    ),
    "validate": (
        "Whether referenced records outside the input exist, whether legal tags and groups are valid, "
        "and what the platform already holds."
    ),
    "verify": (
        "Records that are on the platform but not in the input. Search is checked only with --search, "
        "and the bytes of stored files only with --files and --download."
    ),
}
_AFTER_REJECTIONS = {
    None: "Apply the fixes below, and run it again.",
    "dag": "Apply the fixes below, and clear the run in Airflow. If a fix changes the trigger, start a new run.",
    "rehearsal": "Apply the fixes below, and rehearse again.",
}
_WRITTEN = (Outcome.CREATED, Outcome.UPDATED, Outcome.DELETED, Outcome.RESTORED)


def purpose(report: Report) -> str:
    if report.route == "rehearsal":
        return (
            "A rehearsal shows what a backfill would do, with each folder seeing the earlier ones. It writes nothing."
        )
    if not report.undoes:
        return _PURPOSES[report.mode]
    undo = "An undo soft-deletes the records that a run created, and restores those that it updated or deleted."
    return f"{undo} This dry run shows what it would do, and writes nothing." if report.dry_run else undo


def unchecked(report: Report) -> str:
    stopped = [_STOPPED_EARLY] if report.status == "unfinished" else []
    return " ".join([*_unchecked(report), *stopped]) if report.total else ""


def next_steps(report: Report) -> str:
    """An unfinished run has none here, since its status says how to finish it."""
    return "" if report.status == "unfinished" else " ".join(filter(None, _next_steps(report)))


def place_in_history(report: Report) -> str:
    if not report.run:
        return ""
    may_have_written = report.pruned or any(map(report.counts.get, (*_WRITTEN, Outcome.PENDING)))
    how = ", trigger the DAG Osdu_ingest_undo with that id." if report.route else f": osdu-ingest undo {report.run}"
    undo = f" To take it back{how}" if may_have_written else ""
    return f"This run is {report.run} in the history.{undo}"


def _unchecked(report: Report) -> Iterator[str]:
    if report.undoes:
        if report.dry_run:
            yield "Your right to write and delete, which Storage checks only in a real undo."
        if report.counts.get(Outcome.DELETED):
            yield "Whether records that other tools loaded refer to the deleted ones."
        return
    if not (report.writes and report.status == "unfinished"):  # it is too early to ask Search
        yield _UNCHECKED[report.mode]
    if report.mode == "validate" and not report.partition:
        yield 'Without --partition, ids may be of any partition, and the word "partition" stands in for yours.'
    if any(cause.code is not Code.MISSING_REFERENCE for cause in report.causes) and report.mode != "validate":
        yield "An invalid record's references are checked only once it is corrected."


def _next_steps(report: Report) -> Iterator[str]:
    if report.undoes:
        yield from _next_steps_of_undo(report)
    elif report.status == "no-input":
        yield "Check that the sources name the right files, correct any that are listed below, and run it again."
    else:
        yield from _corrections(report)
        if report.ok and report.total:
            yield _after_success(report)


def _corrections(report: Report) -> Iterator[str]:
    if report.rejected or report.rejected_files:
        yield _AFTER_REJECTIONS[report.route]
        if report.writes and report.total > len(report.rejected):
            yield "Records that are already stored are not written again."
    if report.counts.get(Outcome.MISSING) or (report.changes and report.mode == "verify"):
        yield "If the input is right, load it with osdu-ingest run."
        if report.changes:
            yield "A load keeps other people's changes, unless you add --on-drift overwrite."
    if report.counts.get(Outcome.UNINDEXED):
        yield REINDEX
    yield reupload_remedy(report)
    if report.not_pruned:
        yield "To prune, remove the obstacle that is named above and run it again."


def _after_success(report: Report) -> str:
    if report.mode == "validate":
        return "Check the input against the platform with osdu-ingest run --dry-run."
    if report.dry_run and (report.pruned or any(map(report.counts.get, _WRITTEN))):
        real = "start the backfill" if report.route == "rehearsal" else "run it again without the dry run to load it"
        return f"If this is what you expect, {real}."
    if report.kept:
        return "The list of withdrawn records says why pruning has to leave some of them."
    if report.withdrawn:
        return "To delete the withdrawn records from the platform, run it again with --prune."
    return "Read the warnings below. Nothing else needs doing." if report.warnings else "Nothing needs doing."


def _next_steps_of_undo(report: Report) -> Iterator[str]:
    if report.rejected:
        yield "Apply the fixes below, and run the undo again to take back the remaining records."
    if not any(map(report.counts.get, _WRITTEN)):
        yield "" if report.rejected else "Nothing needs doing."
    elif report.dry_run:
        yield "If this is what you expect, run the undo again without the dry run."
    else:
        yield "If the run was a load, correct its input before you load that again."
