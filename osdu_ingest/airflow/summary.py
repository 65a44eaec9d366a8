"""The one line that a DAG run leaves in XCom."""

from osdu_ingest.report.model import Report
from osdu_ingest.report.sentences import headline


def summary_of(report: Report) -> str:
    return f"{headline(report)} Run {report.run}." if report.run else headline(report)
