"""The report as CSV: a row for each finding, one for each record that has none, and one for each warning or upload."""

from collections.abc import Iterator

from osdu_ingest.common.csv_text import table_lines
from osdu_ingest.common.phrases import counted
from osdu_ingest.report.edits import edit_lines
from osdu_ingest.report.model import Report
from osdu_ingest.report.sentences import REINDEX, reupload_remedy
from osdu_ingest.state.load import Outcome

HEADER = ("outcome", "id", "kind", "source", "code", "path", "message", "hint")


def csv_lines(report: Report) -> Iterator[str]:
    return table_lines(HEADER, _rows(report))


def _rows(report: Report) -> Iterator[tuple[str | None, ...]]:
    for file in report.rejected_files:
        for finding in file.findings:
            yield "rejected file", "", "", file.source, finding.code, "", finding.message, finding.hint
    for record in report.rejected:
        for finding in record.findings:
            yield (
                "rejected",
                record.id,
                record.kind,
                record.source,
                finding.code,
                finding.path,
                finding.message,
                finding.hint,
            )
    yield from _rows_of_other_records(report)
    for upload in report.uploads.files if report.uploads else ():
        fate = "uploaded file" if report.mode == "load" else "file to upload"
        yield fate, upload.id, "", upload.path, "", "", counted(upload.size, "byte"), ""
    for fate, ids in ("pruned", report.pruned), ("withdrawn", report.withdrawn):
        for record_id in ids:
            yield fate, record_id, "", "", "", "", report.kept.get(record_id), ""
    for warning in report.warnings:
        # The report keeps findings only for the examples, so a hint is given where those agree on it.
        hints = {example.finding.hint for example in warning.examples}
        hint = (hints.pop() if len(hints) == 1 else None) or warning.remedy
        for record_id in warning.ids:
            yield "warning", record_id, "", "", warning.code, "", warning.title, hint


def _rows_of_other_records(report: Report) -> Iterator[tuple[str | None, ...]]:
    changes = {change.id: change for change in report.changes}
    damaged = report.uploads.damaged if report.uploads else {}
    for outcome in report.ids:
        for record_id, source in report.ids_with_sources(outcome):
            paths, message, hint = "", "", REINDEX if outcome == Outcome.UNINDEXED else ""
            if outcome != Outcome.DUPLICATE:
                if change := changes.get(record_id):
                    paths, message = " ".join(change.paths), " | ".join(edit_lines(report, change))
                if fault := damaged.get(record_id):
                    message, hint = f"{fault} {message}".rstrip(), hint or reupload_remedy(report)
            yield outcome, record_id, "", source, "", paths, message, hint
