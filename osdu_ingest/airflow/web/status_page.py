"""The tab's page. The server writes it from Airflow's database, and shows the workers' report only in a frame."""

from functools import cache
from importlib.resources import files

from jinja2 import Environment, StrictUndefined, Template

from osdu_ingest.airflow.web.status import Status
from osdu_ingest.common.phrases import printable
from osdu_ingest.state.run_folders import PAGE, REJECTED, REPORT, RESOLVED

_DOWNLOADS = {
    REJECTED: "Rejected records",
    RESOLVED: "All records, with their ids",
    PAGE: "Report",
    REPORT: "Report as JSON",
}


def render_status(dag_id: str, run_id: str, status: Status, nonce: str) -> str:
    """Only the style and the script with this `nonce` are the page's own."""
    at_hand = status.report.files if status.report else ()
    downloads = {name: label for name, label in _DOWNLOADS.items() if name in at_hand}
    return _template().render(dag_id=dag_id, run_id=run_id, status=status, downloads=downloads, page=PAGE, nonce=nonce)


@cache
def _template() -> Template:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["printable"] = printable
    return environment.from_string(_read("status.html"), {"style": _read("status.css"), "script": _read("status.js")})


def _read(name: str) -> str:
    return files("osdu_ingest.airflow.web").joinpath(name).read_text(encoding="utf-8")
