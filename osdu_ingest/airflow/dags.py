"""Builds the DAGs. Nothing here reads a Variable, a connection or a file."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.providers.common.compat.sdk import DAG, Param, chain

from osdu_ingest.airflow import operators, trigger_fields
from osdu_ingest.airflow.hook import OsduHook
from osdu_ingest.airflow.links import TAG
from osdu_ingest.airflow.operators.landing import BYTES_PER_SHARE, MAX_SHARES
from osdu_ingest.airflow.operators.uploads import BYTES_PER_UPLOAD_SHARE
from osdu_ingest.landing.maps import Maps, check_maps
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
            operators.OsduCheckReferencesOperator(task_id=Stage.CHECK.task_id, **_in_pool(storage_pool)),
            operators.OsduSaveOperator(task_id=Stage.SAVE.task_id, **_in_pool(storage_pool)),
            _last_task(),
        )
    return dag


def landing_dag(
    dag_id: str = "Osdu_ingest_landing",
    *,
    period: PeriodName = "day",
    landing_root: str | None = None,
    max_shares: int = MAX_SHARES,
    bytes_per_share: int = BYTES_PER_SHARE,
    maps: Maps | None = None,
    upload_files: bool = False,
    bytes_per_upload_share: int = BYTES_PER_UPLOAD_SHARE,
    osdu_conn_id: str = OsduHook.default_conn_name,
    storage_pool: str | None = None,
    options: Mapping[str, Any] | None = None,
    **dag_arguments: Any,
) -> DAG:
    """A DAG that loads each period's landing folder once the period has ended, and can be backfilled.

    `maps` says how to read the tables that match each file name pattern.
    With `upload_files`, it also uploads the files in that folder that the datasets describe.
    """
    from airflow.timetables.interval import CronDataIntervalTimetable

    check_maps(maps := maps or {})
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
            upload_files=upload_files,
            table_patterns=list(maps),
        )
        validate = operators.OsduValidateShareOperator.partial(
            task_id=Stage.VALIDATE.task_id, landing_root=landing_root, maps=maps
        )
        pool = _in_pool(storage_pool)
        tasks: list[Any] = [
            validate.expand(share=plan.output),
            operators.OsduCheckSharesOperator(task_id=Stage.CHECK.task_id, landing_root=landing_root, **pool),
        ]
        if upload_files:
            uploads = operators.OsduPlanUploadsOperator(
                task_id="plan_uploads_task", max_shares=max_shares, bytes_per_share=bytes_per_upload_share, **pool
            )
            upload = operators.OsduUploadOperator.partial(task_id="upload_files_task", landing_root=landing_root)
            tasks += [
                uploads,
                upload.expand(share=uploads.output),
                operators.OsduSaveUploadedOperator(task_id=Stage.SAVE.task_id, landing_root=landing_root, **pool),
            ]
        else:
            tasks.append(operators.OsduSaveIntervalOperator(task_id=Stage.SAVE.task_id, **pool))
        chain(*tasks, _last_task())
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


def _last_task() -> operators.OsduFinishOperator:
    return operators.OsduFinishOperator(task_id="update_status_finished_task")


def _in_pool(pool: str | None) -> dict[str, Any]:
    return {"pool": pool} if pool else {}
