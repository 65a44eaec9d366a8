"""Buttons on the last task that lead to the run's files, which the plugin serves."""

from typing import Any
from urllib.parse import quote, urlsplit

from airflow.providers.common.compat.sdk import BaseOperatorLink

from osdu_ingest.airflow.versions import base_url
from osdu_ingest.state.run_folders import PAGE, REJECTED

URL_PREFIX = "/osdu"
TAG = "osdu-ingest"  # the report's tab shows on DAGs that have it


def route(dag_id: str, run_id: str, name: str) -> str:
    """Below the prefix."""
    return f"/reports/{dag_id}/{run_id}/{name}"


def prefix_path() -> str:
    return urlsplit(base_url()).path.rstrip("/") + URL_PREFIX


class ReportLink(BaseOperatorLink):
    """Opens the report's page."""

    name = "OSDU report"
    file_name = PAGE

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        return prefix_path() + route(quote(ti_key.dag_id), quote(ti_key.run_id, safe=""), self.file_name)


class RejectedLink(ReportLink):
    """Downloads the rejected records."""

    name = "Rejected records"
    file_name = REJECTED
