"""The operator that saves a landing run without reverting a later interval."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from osdu_ingest.airflow import xcom
from osdu_ingest.airflow.operators.landed import (
    Deliveries,
    data_interval,
    names_to_load,
    root_of,
)
from osdu_ingest.airflow.operators.saving import OsduSaveOperator
from osdu_ingest.airflow.operators.validating import load_options
from osdu_ingest.airflow.run import Run
from osdu_ingest.airflow.turns import turn_to_save
from osdu_ingest.airflow.versions import triggered_at
from osdu_ingest.errors import UsageError
from osdu_ingest.state.load import Load

if TYPE_CHECKING:
    from osdu_ingest.landing.saving import Interval
    from osdu_ingest.stages.pipeline import Job


class OsduSaveIntervalOperator(OsduSaveOperator):
    """Saves, but leaves alone what a later interval stored. A dated folder always ranks as its interval.

    :param landing_root: The same as the plan's. (templated)
    :param deliveries: How to read the folders again when this task is cleared after rejections.
    """

    template_fields: Sequence[str] = (*OsduSaveOperator.template_fields, "landing_root")

    def __init__(self, *, landing_root: str | None = None, deliveries: Deliveries | None = None, **kwargs: Any) -> None:
        # A backfill's own limit on active runs replaces the DAG's, and an interval must see all earlier claims.
        super().__init__(**{**kwargs, "max_active_tis_per_dag": 1})
        self.landing_root, self.deliveries = landing_root, deliveries

    def validate_again(self, run: Run) -> Load | None:
        if not self.deliveries:
            return None
        names = names_to_load(run, root_of(run, self.landing_root), self.deliveries.period)
        with self.connect(run, partition=xcom.pull_partition(run.ti, self.validate_task_id)) as platform:
            if load := self.deliveries.validate(self, run, platform, names, load_options(run)):
                return load
        raise UsageError("Its folders have no files now.")

    def carry_out(self, run: Run) -> None:
        scope = _scope(run, xcom.pull_plan(run.ti, self.validate_task_id))
        with turn_to_save(run, scope, self.log):
            super().carry_out(run)

    def save(self, run: Run, parts: list[str], job: "Job") -> Load:
        from osdu_ingest.landing.saving import save_interval

        if not job.history:
            self.log.warning("The history is off, so this run may revert what later intervals have stored.")
        return save_interval(parts, job, interval_of(run, job, self.validate_task_id))


def interval_of(run: Run, job: "Job", validate_task_id: str) -> "Interval":
    from osdu_ingest.landing.ranks import Ranking
    from osdu_ingest.landing.saving import Interval

    assert job.platform
    plan = xcom.pull_plan(run.ti, validate_task_id)
    end = triggered_at(run.context) if run.order.files else data_interval(run)[1]
    ranking = Ranking(plan["period"], end, bool(run.order.files))
    return Interval.of(_scope(run, plan), ranking, run.config.folders, job.platform.settings.partition)


def _scope(run: Run, plan: Mapping[str, Any]) -> str:
    """A plan that an earlier release made names none."""
    return str(plan.get("scope", run.ti.dag_id))
