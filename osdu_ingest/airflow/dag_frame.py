"""What all the DAGs have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.providers.common.compat.sdk import DAG, Param

from osdu_ingest.airflow import operators, task_ids
from osdu_ingest.airflow.links import TAG
from osdu_ingest.airflow.versions import can_show_docs, has_backfill_form


@contextmanager
def open_dag(dag_id: str, conn_id: str, fields: dict[str, Param], arguments: dict[str, Any]) -> Iterator[DAG]:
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


def last_task() -> operators.OsduFinishOperator:
    return operators.OsduFinishOperator(task_id=task_ids.FINISH)


def in_pool(pool: str | None) -> dict[str, Any]:
    return {"pool": pool} if pool else {}
