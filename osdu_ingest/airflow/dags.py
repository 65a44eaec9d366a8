"""Builds the DAGs. Nothing here reads a Variable, a connection or a file."""

from collections.abc import Callable, Mapping
from typing import Any

from airflow.providers.common.compat.sdk import DAG, chain

from osdu_ingest.airflow import dag_docs, operators, task_ids, trigger_fields
from osdu_ingest.airflow.dag_frame import in_pool, last_task, open_dag
from osdu_ingest.airflow.hook import OsduHook
from osdu_ingest.airflow.landing_factories import landing_dag, landing_dags
from osdu_ingest.state.stages import Stage

__all__ = ["ingest_dag", "landing_dag", "landing_dags", "undo_dag"]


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
    with open_dag(
        dag_id, osdu_conn_id, inputs | trigger_fields.option_params(options or {}), own | dag_arguments
    ) as dag:
        chain(
            operators.OsduStartOperator(task_id=task_ids.START),
            validate(task_id=Stage.VALIDATE.task_id),
            operators.OsduCheckReferencesOperator(task_id=Stage.CHECK.task_id, **in_pool(storage_pool)),
            operators.OsduSaveOperator(task_id=Stage.SAVE.task_id, **in_pool(storage_pool)),
            last_task(),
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
    with open_dag(dag_id, osdu_conn_id, trigger_fields.undo_params(), own | dag_arguments) as dag:
        operators.OsduUndoOperator(task_id=task_ids.UNDO, **in_pool(storage_pool))
    return dag
