"""Builds the DAGs. Nothing here reads a Variable, a connection or a file."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from inspect import signature
from typing import Any

from airflow.providers.common.compat.sdk import DAG, Param, chain

from osdu_ingest.airflow import dag_docs, operators, trigger_fields
from osdu_ingest.airflow.hook import OsduHook
from osdu_ingest.airflow.links import TAG
from osdu_ingest.airflow.operators.landed import Deliveries
from osdu_ingest.airflow.operators.landing import BYTES_PER_SHARE, MAX_SHARES, SHARE_NAME
from osdu_ingest.airflow.operators.uploads import BYTES_PER_UPLOAD_SHARE
from osdu_ingest.airflow.versions import can_show_docs, has_backfill_form
from osdu_ingest.landing.maps import Maps, check_maps
from osdu_ingest.landing.periods import PERIODS, PeriodName
from osdu_ingest.state.stages import Stage

_OF_THE_SCHEDULED_DAG_ALONE = ("allowed_run_types", "catchup", "dag_display_name", "description", "doc_md", "end_date")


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
        "doc_md": dag_docs.ingest(by_reference),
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
    scheduled_dag_id: str | None = None,
    **dag_arguments: Any,
) -> DAG:
    """A DAG that loads each period's landing folder once the period has ended, and can be backfilled.

    `maps` says how to read the tables that match each file name pattern.
    With `upload_files`, it also uploads the files in that folder that the datasets describe.
    `scheduled_dag_id` is for a DAG without a schedule: it names the one whose later intervals must not be reverted.
    """
    from osdu_ingest.airflow.timetable import LandingTimetable

    check_maps(maps := maps or {})
    is_by_hand = dag_arguments.get("schedule", True) is None
    what = "chosen landing folders or files" if is_by_hand else f"each {period}'s landing folder"
    own = {
        "description": f"Loads {what} into OSDU",
        "doc_md": dag_docs.by_hand(period) if is_by_hand else dag_docs.scheduled(period),
        "schedule": LandingTimetable(PERIODS[period].cron, "UTC"),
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
            scheduled_dag_id=scheduled_dag_id,
        )
        validate = operators.OsduValidateShareOperator.partial(
            task_id=Stage.VALIDATE.task_id, landing_root=landing_root, maps=maps, map_index_template=SHARE_NAME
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
            tasks += [uploads, upload.expand(share=uploads.output)]
        save = operators.OsduSaveUploadedOperator if upload_files else operators.OsduSaveIntervalOperator
        deliveries = Deliveries(period, maps, upload_files)
        chain(
            *tasks,
            save(task_id=Stage.SAVE.task_id, landing_root=landing_root, deliveries=deliveries, **pool),
            _last_task(),
        )
    return dag


def landing_dags(dag_id: str = "Osdu_ingest_landing", **arguments: Any) -> tuple[DAG, DAG, DAG]:
    """The DAG of `landing_dag`, one that loads its folders by hand, and one that rehearses its backfills.

    The keywords are those of `landing_dag`. The two other DAGs have no schedule, so unpausing them starts nothing.
    """
    by_hand_id, rehearsal_id = f"{dag_id}_by_hand", f"{dag_id}_rehearsal"
    docs = dag_docs.scheduled(arguments.get("period", "day"), (rehearsal_id, by_hand_id))
    shared = {name: value for name, value in arguments.items() if name not in _OF_THE_SCHEDULED_DAG_ALONE}
    shared |= {"schedule": None, "is_paused_upon_creation": False, "scheduled_dag_id": dag_id}
    scheduled = landing_dag(dag_id, **{"doc_md": docs, **arguments})
    return scheduled, landing_dag(by_hand_id, **shared), _rehearsal_dag(rehearsal_id, **shared)


def _rehearsal_dag(
    dag_id: str,
    *,
    scheduled_dag_id: str,
    period: PeriodName = "day",
    landing_root: str | None = None,
    maps: Maps | None = None,
    upload_files: bool = False,
    osdu_conn_id: str = OsduHook.default_conn_name,
    storage_pool: str | None = None,
    options: Mapping[str, Any] | None = None,
    **others: Any,
) -> DAG:
    arguments = {name: value for name, value in others.items() if name not in signature(landing_dag).parameters}
    own = {
        "description": f"Shows what a backfill of {scheduled_dag_id} would do, and cannot write",
        "doc_md": dag_docs.rehearsal(period, scheduled_dag_id),
    }
    with _dag(dag_id, osdu_conn_id, trigger_fields.rehearsal_params(), own | arguments) as dag:
        operators.OsduRehearseOperator(
            task_id="rehearse_task",
            scheduled_dag_id=scheduled_dag_id,
            deliveries=Deliveries(period, maps or {}, upload_files),
            landing_root=landing_root,
            # The form does not offer the options, since a backfill could not be given them.
            params=trigger_fields.option_params(options or {}) | others.get("params", {}),
            **_in_pool(storage_pool),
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
        "doc_md": dag_docs.undo(),
        "schedule": None,
        "max_active_runs": 1,
        "is_paused_upon_creation": False,
    }
    with _dag(dag_id, osdu_conn_id, trigger_fields.undo_params(), own | dag_arguments) as dag:
        operators.OsduUndoOperator(task_id="undo_run_task", **_in_pool(storage_pool))
    return dag


@contextmanager
def _dag(dag_id: str, conn_id: str, fields: dict[str, Param], arguments: dict[str, Any]) -> Iterator[DAG]:
    task_defaults = {"osdu_conn_id": conn_id, "retries": 3, "retry_delay": timedelta(minutes=1)}
    merged = {
        "default_args": task_defaults | arguments.get("default_args", {}),
        "params": fields | arguments.get("params", {}),
        "tags": [TAG, *arguments.get("tags", ())],
        "doc_md": arguments["doc_md"] if can_show_docs() else None,
    }
    with DAG(
        dag_id, **{"start_date": datetime(2020, 1, 1, tzinfo=UTC), "catchup": False, **arguments, **merged}
    ) as dag:
        yield dag
    if has_backfill_form(dag):
        # That form shows the fields but drops what is typed into them, so a dry run would write. Each task has its own
        # copy of their defaults.
        for name in fields:
            del dag.params[name]


def _last_task() -> operators.OsduFinishOperator:
    return operators.OsduFinishOperator(task_id="update_status_finished_task")


def _in_pool(pool: str | None) -> dict[str, Any]:
    return {"pool": pool} if pool else {}
