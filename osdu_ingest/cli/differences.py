"""What `verify` prints: a line for each record that is not as it should be, and then the totals."""

from osdu_ingest.common.phrases import counted, printable
from osdu_ingest.records.findings import Finding
from osdu_ingest.report.edits import edit_lines, weightiest_first
from osdu_ingest.report.model import Change, Report
from osdu_ingest.report.sentences import REINDEX, files_line, headline, reupload_remedy


def differences_text(report: Report) -> str:
    unindexed = report.ids.get("unindexed", ())
    damaged = report.uploads.damaged if report.uploads else {}
    lines = [
        *(f"missing     {record_id}" for record_id in report.ids.get("missing", ())),
        *(line for change in weightiest_first(report) for line in _difference(report, change)),
        *(f"differs     {record_id}: {fault}" for record_id, fault in damaged.items()),
        *(f"unindexed   {record_id}" for record_id in unindexed),
        *(f"rejected    {record.id or record.source}: {_first_of(record.findings)}" for record in report.rejected),
        *(f"warning     {warning.title}" for warning in report.warnings),
        *(f"unreadable  {file.source}: {file.findings[0].message}" for file in report.rejected_files),
        *([REINDEX] if unindexed else []),
        *filter(None, [reupload_remedy(report), files_line(report)]),
    ]
    return "\n".join(map(printable, [*lines, headline(report)]))


def _difference(report: Report, change: Change) -> list[str]:
    values = (f"              {line}" for line in edit_lines(report, change))
    return [f"differs     {change.id} at {', '.join(change.paths)}", *values]


def _first_of(findings: list[Finding]) -> str:
    more = len(findings) - 1
    return findings[0].message + f" The report has {counted(more, 'more finding')}." * bool(more)
