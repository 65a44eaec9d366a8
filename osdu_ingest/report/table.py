"""The report as CSV: a row for each finding, one for each record that has none, and one for each warning or upload."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from osdu_ingest.common.formulas import FORMULA_STARTS
from osdu_ingest.common.phrases import counted, printable
from osdu_ingest.report.edits import edit_lines
from osdu_ingest.report.model import Report
from osdu_ingest.report.sentences import REINDEX, reupload_remedy
from osdu_ingest.state.load import Outcome

_HEADER = ("outcome", "id", "kind", "source", "code", "path", "message", "hint")

# Where the list separator is a semicolon, a spreadsheet starts a new cell after each. The page's script uses this too.
BEFORE_FORMULA = re.compile(rf'(^|;)(?=[ "]*[{re.escape("".join(FORMULA_STARTS))}])')


class Echo:
    """A file that hands back what is written, so that `writerow` returns the line."""

    def write(self, line: str) -> str:
        return line


def csv_lines(report: Report) -> Iterator[str]:
    return table_lines(_HEADER, _rows(report))


def table_lines(header: Iterable[str], rows: Iterable[Iterable[str | None]]) -> Iterator[str]:
    """CSV in which no spreadsheet takes a cell for a formula."""
    yield "\ufeff"  # the byte order mark makes Excel read UTF-8
    writer = csv.writer(Echo())
    yield writer.writerow(header)
    as_text = lru_cache(1024)(_as_text)  # most cells repeat those above them
    for row in rows:
        yield writer.writerow([as_text(cell) if cell else "" for cell in row])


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


def _as_text(cell: str) -> str:
    return BEFORE_FORMULA.sub(r"\1'", printable(cell))
