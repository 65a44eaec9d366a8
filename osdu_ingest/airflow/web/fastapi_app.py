"""Serves a run's page and report files in Airflow 3, to those who may read the DAG's task logs."""

from airflow.api_fastapi.auth.managers.models.resource_details import DagAccessEntity
from airflow.api_fastapi.core_api.security import requires_access_dag
from fastapi import Depends, FastAPI, Response

from osdu_ingest.airflow.links import route
from osdu_ingest.airflow.web.replies import reply_to

app = FastAPI(openapi_url=None, dependencies=[Depends(requires_access_dag("GET", DagAccessEntity.TASK_LOGS))])


@app.get(route("{dag_id}", "{run_id:path}", "{name}"))
def serve(dag_id: str, run_id: str, name: str) -> Response:
    return Response(*reply_to(dag_id, run_id, name))
