"""Serves a run's page and report files in Airflow 2, to those who may read the DAG's task logs."""

from typing import Any

from flask import Blueprint

from osdu_ingest.airflow.links import URL_PREFIX, route

blueprint = Blueprint("osdu_report", __name__, url_prefix=URL_PREFIX)


def serve(**arguments: str) -> Any:
    # Every task loads every plugin, and needs none of this.
    from airflow.auth.managers.models.resource_details import DagAccessEntity
    from airflow.www.auth import has_access_dag

    from osdu_ingest.airflow.web.replies import reply_to

    return has_access_dag("GET", DagAccessEntity.TASK_LOGS)(lambda **given: tuple(reply_to(**given)))(**arguments)


blueprint.add_url_rule(route("<dag_id>", "<path:run_id>", "<name>"), view_func=serve)
