"""Builds the DAGs that read the landing root."""

from collections.abc import Mapping
from inspect import signature
from typing import Any

from airflow.providers.common.compat.sdk import DAG, chain

from osdu_ingest.airflow import dag_docs, operators, task_ids, trigger_fields
from osdu_ingest.airflow.dag_frame import in_pool, last_task, open_dag
from osdu_ingest.airflow.hook import OsduHook
from osdu_ingest.airflow.operators.landed import Deliveries
from osdu_ingest.airflow.operators.planning import BYTES_PER_SHARE, MAX_SHARES
from osdu_ingest.airflow.operators.shares import SHARE_NAME
from osdu_ingest.airflow.operators.uploads import BYTES_PER_UPLOAD_SHARE
from osdu_ingest.landing.maps import Maps, check_maps
from osdu_ingest.landing.periods import PERIODS, PeriodName
from osdu_ingest.state.stages import Stage

_OF_THE_SCHEDULED_DAG_ALONE = ("allowed_run_types", "catchup", "dag_display_name", "description", "doc_md", "end_date")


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
    with open_dag(dag_id, osdu_conn_id, params, own | dag_arguments) as dag:
        plan = operators.OsduPlanLandingOperator(
            task_id=task_ids.PLAN,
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
        pool = in_pool(storage_pool)
        tasks: list[Any] = [
            validate.expand(share=plan.output),
            operators.OsduCheckSharesOperator(task_id=Stage.CHECK.task_id, landing_root=landing_root, **pool),
        ]
        if upload_files:
            uploads = operators.OsduPlanUploadsOperator(
                task_id=task_ids.PLAN_UPLOADS, max_shares=max_shares, bytes_per_share=bytes_per_upload_share, **pool
            )
            upload = operators.OsduUploadOperator.partial(task_id=task_ids.UPLOAD, landing_root=landing_root)
            tasks += [uploads, upload.expand(share=uploads.output)]
        save = operators.OsduSaveUploadedOperator if upload_files else operators.OsduSaveIntervalOperator
        deliveries = Deliveries(period, maps, upload_files)
        chain(
            *tasks,
            save(task_id=Stage.SAVE.task_id, landing_root=landing_root, deliveries=deliveries, **pool),
            last_task(),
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
    with open_dag(dag_id, osdu_conn_id, trigger_fields.rehearsal_params(), own | arguments) as dag:
        operators.OsduRehearseOperator(
            task_id=task_ids.REHEARSE,
            scheduled_dag_id=scheduled_dag_id,
            deliveries=Deliveries(period, maps or {}, upload_files),
            landing_root=landing_root,
            # The form does not offer the options, since a backfill could not be given them.
            params=trigger_fields.option_params(options or {}) | others.get("params", {}),
            **in_pool(storage_pool),
        )
    return dag
