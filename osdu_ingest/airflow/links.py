"""The addresses of a run's page, files and logs, and the buttons on its tasks that lead there."""

from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from airflow.providers.common.compat.sdk import BaseOperatorLink
from airflow.providers.common.compat.version_compat import AIRFLOW_V_3_0_PLUS

from osdu_ingest.airflow.versions import base_url
from osdu_ingest.state.run_folders import REJECTED

URL_PREFIX = "/osdu"
STATUS_PAGE = "status.html"
TAG = "osdu-ingest"  # the report's tab shows on DAGs that have it


def route(dag_id: str, run_id: str, name: str) -> str:
    """Below the prefix."""
    return f"/reports/{dag_id}/{run_id}/{name}"


def prefix_path() -> str:
    return _base_path() + URL_PREFIX


def log_path(dag_id: str, run_id: str, task_id: str, map_index: int) -> str:
    """Airflow's own page of a task's log."""
    dag = f"{_base_path()}/dags/{quote(dag_id)}"
    if AIRFLOW_V_3_0_PLUS:
        task = f"{dag}/runs/{quote(run_id, safe='')}/tasks/{quote(task_id)}"
        return f"{task}/mapped/{map_index}" if map_index >= 0 else task
    copy = {"map_index": map_index} if map_index >= 0 else {}
    return f"{dag}/grid?{urlencode({'dag_run_id': run_id, 'task_id': task_id, 'tab': 'logs', **copy})}"


def _base_path() -> str:
    return urlsplit(base_url()).path.rstrip("/")


class ReportLink(BaseOperatorLink):
    """Opens the page with the run's state and its report."""

    name = "OSDU report"
    file_name = STATUS_PAGE

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        return prefix_path() + route(quote(ti_key.dag_id), quote(ti_key.run_id, safe=""), self.file_name)


class RejectedLink(ReportLink):
    """Downloads the rejected records."""

    name = "Rejected records"
    file_name = REJECTED
