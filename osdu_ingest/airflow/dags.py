"""Builds the DAGs. Nothing here reads a Variable, a connection or a file."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.providers.common.compat.sdk import DAG, Param, chain

from osdu_ingest.airflow import operators, trigger_fields
from osdu_ingest.airflow.hook import OsduHook
from osdu_ingest.airflow.links import TAG
from osdu_ingest.airflow.operators.landing import BYTES_PER_SHARE, MAX_SHARES
from osdu_ingest.airflow.operators.stages import LaterStageOperator
from osdu_ingest.landing.periods import PERIODS, PeriodName
from osdu_ingest.state.stages import Stage


def ingest_dag(
    dag_id: str = "Osdu_ingest",
    *,
    by_reference: bool = False,
    validate_operator: Callable[..., operators.OsduValidateOperator] | None = None,
    osdu_conn_id: str = OsduHook.default_conn_name,
    storage_pool: str | None = None,
    options: Mapping[str, Any] | None = None,
    **dag_arguments: Any,
) -> DAG:
    """A DAG for the Workflow service to trigger. `options` are the trigger's defaults; other keywords go to `DAG`.

    `validate_operator` is a subclass of OsduValidateOperator, or a partial of one, that reads from somewhere else.
    """
    where = "a dataset" if by_reference else "the trigger"
    inputs = trigger_fields.reference_input() if by_reference else trigger_fields.inline_input()
    usual = operators.OsduValidateDatasetOperator if by_reference else operators.OsduValidateOperator
    validate = validate_operator or usual
    own = {
        "description": f"Loads the manifest in {where} into OSDU",
        "schedule": None,
        "is_paused_upon_creation": False,
    }
    with _dag(dag_id, osdu_conn_id, inputs | trigger_fields.option_params(options or {}), own | dag_arguments) as dag:
        chain(
            operators.OsduStartOperator(task_id="update_status_running_task"),
            validate(task_id=Stage.VALIDATE.task_id),
            *_later_tasks(operators.OsduCheckReferencesOperator, operators.OsduSaveOperator, storage_pool=storage_pool),
        )
    return dag


def landing_dag(
    dag_id: str = "Osdu_ingest_landing",
    *,
    period: PeriodName = "day",
    landing_root: str | None = None,
    max_shares: int = MAX_SHARES,
    bytes_per_share: int = BYTES_PER_SHARE,
    osdu_conn_id: str = OsduHook.default_conn_name,
    storage_pool: str | None = None,
    options: Mapping[str, Any] | None = None,
    **dag_arguments: Any,
) -> DAG:
    """A DAG that loads each period's landing folder once the period has ended, and can be backfilled."""
    from airflow.timetables.interval import CronDataIntervalTimetable

    own = {
        "description": f"Loads each {period}'s landing folder into OSDU",
        "schedule": CronDataIntervalTimetable(PERIODS[period].cron, "UTC"),
        "max_active_runs": 1,
        "is_paused_upon_creation": True,
    }
    params = trigger_fields.landing_input() | trigger_fields.option_params(options or {})
    with _dag(dag_id, osdu_conn_id, params, own | dag_arguments) as dag:
        plan = operators.OsduPlanLandingOperator(
            task_id="plan_landing_task",
            landing_root=landing_root,
            period=period,
            max_shares=max_shares,
            bytes_per_share=bytes_per_share,
        )
        validate = operators.OsduValidateShareOperator.partial(
            task_id=Stage.VALIDATE.task_id, landing_root=landing_root
        )
        chain(
            validate.expand(share=plan.output),
            *_later_tasks(
                operators.OsduCheckSharesOperator, operators.OsduSaveIntervalOperator, storage_pool=storage_pool
            ),
        )
    return dag


def undo_dag(
    dag_id: str = "Osdu_ingest_undo",
    *,
    osdu_conn_id: str = OsduHook.default_conn_name,
    storage_pool: str | None = None,
    **dag_arguments: Any,
) -> DAG:
    """A DAG that takes back the run that its trigger names. Other keywords go to `DAG`."""
    own = {
        "description": "Takes back a load into OSDU",
        "schedule": None,
        "max_active_runs": 1,
        "is_paused_upon_creation": False,
    }
    with _dag(dag_id, osdu_conn_id, trigger_fields.undo_params(), own | dag_arguments) as dag:
        operators.OsduUndoOperator(task_id="undo_run_task", **_in_pool(storage_pool))
    return dag


def _dag(dag_id: str, conn_id: str, params: dict[str, Param], arguments: dict[str, Any]) -> DAG:
    task_defaults = {"osdu_conn_id": conn_id, "retries": 3, "retry_delay": timedelta(minutes=1)}
    merged = {
        "default_args": task_defaults | arguments.get("default_args", {}),
        "params": params | arguments.get("params", {}),
        "tags": [TAG, *arguments.get("tags", ())],
    }
    return DAG(dag_id, **{"start_date": datetime(2020, 1, 1, tzinfo=UTC), "catchup": False, **arguments, **merged})


def _later_tasks(*stages: type[LaterStageOperator], storage_pool: str | None) -> list[Any]:
    tasks = [operator(task_id=operator.stage.task_id, **_in_pool(storage_pool)) for operator in stages]
    return [*tasks, operators.OsduFinishOperator(task_id="update_status_finished_task")]


def _in_pool(pool: str | None) -> dict[str, Any]:
    return {"pool": pool} if pool else {}
