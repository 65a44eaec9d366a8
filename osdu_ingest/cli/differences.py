"""What `verify` prints: a line for each record that is not as it should be, and then the totals."""

from osdu_ingest.common.phrases import printable
from osdu_ingest.report.model import Report
from osdu_ingest.report.sentences import REINDEX, files_line, headline, reupload_remedy


def differences_text(report: Report) -> str:
    unindexed = report.ids.get("unindexed", ())
    damaged = report.uploads.damaged if report.uploads else {}
    lines = [
        *(f"missing     {record_id}" for record_id in report.ids.get("missing", ())),
        *(f"differs     {change.id} at {', '.join(change.paths)}" for change in report.changes),
        *(f"differs     {record_id}: {fault}" for record_id, fault in damaged.items()),
        *(f"unindexed   {record_id}" for record_id in unindexed),
        *(f"rejected    {record.id or record.source}: {record.findings[0].message}" for record in report.rejected),
        *(f"warning     {warning.title}" for warning in report.warnings),
        *(f"unreadable  {file.source}: {file.findings[0].message}" for file in report.rejected_files),
        *([REINDEX] if unindexed else []),
        *filter(None, [reupload_remedy(report), files_line(report)]),
    ]
    return "\n".join(map(printable, [*lines, headline(report)]))
