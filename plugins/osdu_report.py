"""Shows each run's state and report in Airflow: as a tab on the run in Airflow 3, and behind the tasks' links."""

from typing import Any

from airflow.providers.common.compat.sdk import AirflowPlugin
from airflow.providers.common.compat.version_compat import AIRFLOW_V_3_0_PLUS

from osdu_ingest.airflow.links import STATUS_PAGE, TAG, URL_PREFIX, prefix_path, route
from osdu_ingest.airflow.timetable import LandingTimetable


async def _app(scope: Any, receive: Any, send: Any) -> None:
    # Every task loads every plugin, and Airflow's API takes seconds to import.
    from osdu_ingest.airflow.web.fastapi_app import app

    await app(scope, receive, send)


class OsduReportPlugin(AirflowPlugin):
    name = "osdu_report"
    timetables = [LandingTimetable]  # noqa: RUF012


if AIRFLOW_V_3_0_PLUS:
    OsduReportPlugin.fastapi_apps = [{"name": "OSDU reports", "app": _app, "url_prefix": URL_PREFIX}]
    OsduReportPlugin.external_views = [
        {
            "name": "OSDU report",
            "destination": "dag_run",
            "url_route": "osdu-report",
            "href": prefix_path() + route("{DAG_ID}", "{RUN_ID}", STATUS_PAGE),
            "applies_to": {"dag.tags.name": [TAG]},
        }
    ]
else:
    from osdu_ingest.airflow.web.flask_blueprint import blueprint

    OsduReportPlugin.flask_blueprints = [blueprint]
