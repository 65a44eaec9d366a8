"""The operator that takes a run back."""

from osdu_ingest.airflow.links import ReportLink
from osdu_ingest.airflow.operators.base import LoadFailed, OsduOperator, raise_outage
from osdu_ingest.airflow.operators.reporting import announce_alone
from osdu_ingest.airflow.run import Run
from osdu_ingest.errors import UsageError


class OsduUndoOperator(OsduOperator):
    """Undoes the run that the trigger names, and writes the report. It fails without a retry if it skips a record."""

    operator_extra_links = (ReportLink(),)

    def carry_out(self, run: Run) -> None:
        from osdu_ingest.report.publish import publish_pages, withdraw
        from osdu_ingest.stages.undo.stage import undo_run

        withdraw(run.reports)
        target = run.to_undo
        if not run.config.history_root:
            raise UsageError("The setting [osdu] history is off, so no run can be undone.")
        with self.job(run, [target]) as job:
            load = undo_run(target, job, run.order.dry_run)
        summary = announce_alone(self, run, load, publish_pages(load, run.reports))
        raise_outage(load)
        if load.state.findings and not run.allows_rejections:
            raise LoadFailed(f"{summary} The report says why those records were left as they are.")
