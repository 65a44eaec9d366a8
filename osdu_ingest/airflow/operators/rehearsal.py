"""The operator that predicts what a backfill would do."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Any

from osdu_ingest.airflow.links import RejectedLink, ReportLink
from osdu_ingest.airflow.operators.base import LoadFailed, OsduOperator, raise_outage
from osdu_ingest.airflow.operators.landed import Deliveries, root_of
from osdu_ingest.airflow.operators.reporting import announce_alone, publish_load
from osdu_ingest.airflow.operators.saving import fail_unless_loaded
from osdu_ingest.airflow.operators.stages import tally
from osdu_ingest.airflow.operators.validating import load_options
from osdu_ingest.airflow.run import Run
from osdu_ingest.common.phrases import joined
from osdu_ingest.errors import UsageError
from osdu_ingest.landing.periods import PERIODS, interval_folders, landed_folders, periods_of
from osdu_ingest.state.load import Load

_YEARS = range(1900, 2200)
_NAMED = 10


class OsduRehearseOperator(OsduOperator):
    """Rehearses the intervals from the trigger's `first_day` to its `last_day`, and writes one report.

    :param scheduled_dag_id: The landing DAG whose backfill is rehearsed.
    :param deliveries: How that DAG reads its folders.
    :param landing_root: The same as that DAG's. (templated)
    """

    template_fields: Sequence[str] = (*OsduOperator.template_fields, "landing_root")
    operator_extra_links = (ReportLink(), RejectedLink())

    def __init__(
        self, *, scheduled_dag_id: str, deliveries: Deliveries, landing_root: str | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.scheduled_dag_id, self.deliveries, self.landing_root = scheduled_dag_id, deliveries, landing_root

    def carry_out(self, run: Run) -> None:
        from osdu_ingest.report.publish import withdraw

        withdraw(run.reports)
        first_day, last_day = _days_to_rehearse(run)
        load, without_records = self._rehearse(run, first_day, last_day)
        if not load:
            raise UsageError(f"No file has landed from {first_day} to {last_day}, so there is nothing to rehearse.")
        announce_alone(self, run, load, publish_load(self, run, load, "rehearsal"))
        raise_outage(load)
        if without_records:  # such a run fails even where rejections are allowed
            raise LoadFailed(f"No input was readable in {joined(without_records, _NAMED)}. The report says why.")
        fail_unless_loaded(run, load, "rehearsal")

    def _rehearse(self, run: Run, first_day: date, last_day: date) -> tuple[Load | None, list[str]]:
        """All intervals as one load, and the names of those whose files give no record."""
        from osdu_ingest.landing.ranks import Ranking
        from osdu_ingest.landing.rehearsal import Rehearsal
        from osdu_ingest.landing.saving import Interval

        root, config = root_of(run, self.landing_root), run.config
        intervals = list(self._intervals(landed_folders(root), first_day, last_day))
        run.push(folders=[name for name, _, _ in intervals])
        # A dry run would leave nothing for the next interval to see.
        options = load_options(run).model_copy(update={"dry_run": False})
        without_records = []
        with self.connect(run) as platform, Rehearsal(run.work, platform, config.history_root, root) as rehearsal:
            for name, folders, end in intervals:
                if validated := self.deliveries.validate(self, run, platform, folders, options):
                    ranking, partition = Ranking(self.deliveries.period, end, False), platform.settings.partition
                    load = rehearsal.add(
                        validated, Interval.of(self.scheduled_dag_id, ranking, config.folders, partition)
                    )
                    self.log.info("Rehearsed %s: %s.", name, tally(load))
                    if load.status() == "no-input":
                        without_records.append(name)
                    if load.state.outage:
                        break
            return rehearsal.result(), without_records

    def _intervals(
        self, landed: set[str], first_day: date, last_day: date
    ) -> Iterator[tuple[str, list[str], datetime]]:
        """Each that has folders, with its name, those folders and its end."""
        period = self.deliveries.period
        for start, end in periods_of(period, first_day, last_day):
            if folders := [name for name in interval_folders(period, start, end) if name in landed]:
                yield PERIODS[period].folder_name(start), folders, datetime.combine(end, time(), UTC)


def _days_to_rehearse(run: Run) -> tuple[date, date]:
    if run.order.files or run.order.manifest is not None:
        raise UsageError("A rehearsal takes a first and a last day, and neither files nor a manifest.")
    first_day = _day(run.text("first_day"), "First day")
    last_day = _day(run.text("last_day"), "Last day") if run.text("last_day") else first_day
    if last_day < first_day:
        raise UsageError(f"The last day, {last_day}, is before the first day, {first_day}.")
    return first_day, last_day


def _day(text: str, field: str) -> date:
    with suppress(ValueError):
        if (day := date.fromisoformat(text)).year in _YEARS:
            return day
    raise UsageError(f"The field '{field}' needs a date such as 2026-07-01, not {text[:40] or 'nothing'}.")
