"""The answer to a request for a run's page or one of its report files, whichever web framework asks."""

import secrets
from typing import NamedTuple

from osdu_ingest.airflow.links import STATUS_PAGE
from osdu_ingest.airflow.web.own_report import report_folder
from osdu_ingest.airflow.web.run_facts import read_run
from osdu_ingest.airflow.web.status import status_of
from osdu_ingest.airflow.web.status_page import render_status
from osdu_ingest.common.locations import afresh
from osdu_ingest.state.run_folders import PAGE, REPORT_FILES

_HEADERS = {
    # Workers write these files. In an origin of its own, a script in one cannot act as the Airflow user.
    "Content-Security-Policy": "sandbox allow-scripts allow-downloads",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_HTML = {"Content-Type": "text/html; charset=utf-8"}


class Reply(NamedTuple):
    """An HTTP response."""

    content: bytes
    status: int
    headers: dict[str, str]


def reply_to(dag_id: str, run_id: str, name: str) -> Reply:
    """Only for a caller who has been authorised."""
    if name == STATUS_PAGE:
        return _status_page(dag_id, run_id)
    if name not in REPORT_FILES:
        return _missing(f"A run's files are {', '.join(REPORT_FILES)}.")
    run = read_run(dag_id, run_id)
    # Reports outlast the runs in Airflow's database. They are served until another run takes the id.
    if run and not ((status := status_of(dag_id, run_id, run)).report and not status.report.fault):
        return _missing(" ".join([f"This run has no {name} to give. {status.headline}.", *status.notes]))
    return _report_file(dag_id, run_id, name)


def _status_page(dag_id: str, run_id: str) -> Reply:
    nonce = secrets.token_urlsafe()
    policy = (
        f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; connect-src 'self'; "
        "frame-src 'self'; frame-ancestors 'self'; base-uri 'none'; form-action 'none'"
    )
    page = render_status(dag_id, run_id, status_of(dag_id, run_id, read_run(dag_id, run_id)), nonce)
    return Reply(_encoded(page), 200, _HEADERS | _HTML | {"Content-Security-Policy": policy})


def _report_file(dag_id: str, run_id: str, name: str) -> Reply:
    try:
        content = afresh(report_folder(dag_id, run_id) / name).read_bytes()
    except FileNotFoundError:
        return _missing(f"This run has no {name}.")
    if name == PAGE:
        return Reply(content, 200, _HEADERS | _HTML)
    download = {"Content-Type": "application/json", "Content-Disposition": f'attachment; filename="{name}"'}
    return Reply(content, 200, _HEADERS | download)


def _missing(text: str) -> Reply:
    return Reply(_encoded(text), 404, _HEADERS | {"Content-Type": "text/plain; charset=utf-8"})


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
