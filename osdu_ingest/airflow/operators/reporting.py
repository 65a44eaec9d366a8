"""Writes a DAG run's report, for whichever task has the last word on it."""

from contextlib import suppress
from typing import TYPE_CHECKING

from osdu_ingest.airflow import xcom
from osdu_ingest.airflow.operators.base import OsduOperator
from osdu_ingest.airflow.run import Run
from osdu_ingest.errors import HistoryError
from osdu_ingest.state.load import Load

if TYPE_CHECKING:
    from osdu_ingest.report.model import Report, Route


def publish_load(task: OsduOperator, run: Run, load: Load, route: "Route" = "dag") -> "Report":
    from osdu_ingest.report.manifests import ids_handed_out
    from osdu_ingest.report.publish import publish
    from osdu_ingest.stages.check.kept_ids import note_handed_out
    from osdu_ingest.stages.upload.measures import UploadMeasures

    if load.state.uploads:
        UploadMeasures(run.work, load.parts).add_to(load)
    # The manifests beside the report give the user derived ids, under which a correction may then be stored.
    if indexes := ids_handed_out(load, only_rejected=not run.order.write_resolved):
        # A history that is out of reach has stopped the load already, and the report must still say so.
        with suppress(HistoryError), task.job(run, load.parts, load.state.partition) as job:
            note_handed_out(load, indexes, job)
    return publish(run.work, load, run.reports, run.order.write_resolved, route)


def announce_alone(task: OsduOperator, run: Run, load: Load, report: "Report") -> str:
    """For the only task of a DAG. Gives the summary."""
    from osdu_ingest.airflow.summary import announce

    lists, summary = xcom.Lists(load, run.config.xcom_ids), announce(run, report, task.log)
    run.push(summary=summary, skipped_ids=lists.skipped(load.state))
    run.push_omitted(lists)
    return summary
