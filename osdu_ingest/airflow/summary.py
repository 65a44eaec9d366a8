"""Tells a DAG run's log, XCom and metrics what its report says."""

from typing import Any

from osdu_ingest.airflow.metrics import emit
from osdu_ingest.airflow.run import Run
from osdu_ingest.report.model import Report
from osdu_ingest.report.sentences import headline
from osdu_ingest.report.text import render_text


def announce(run: Run, report: Report, log: Any) -> str:
    """Gives the summary in one line."""
    log.info("%s\n\nThe full report is in %s", render_text(report), run.reports)
    run.push_report()
    run.push_history_run(report.run)
    emit(report, run.ti.dag_id)
    return f"{headline(report)} Run {report.run}." if report.run else headline(report)
