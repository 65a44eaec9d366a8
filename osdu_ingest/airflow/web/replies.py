"""The answer to a request for one of a run's report files, whichever web framework asks."""

from typing import NamedTuple

from osdu_ingest.airflow.config import Config
from osdu_ingest.common.locations import afresh
from osdu_ingest.state.run_folders import PAGE, REPORT_FILES

_HEADERS = {
    # Workers write these files. In an origin of its own, a script in one cannot act as the Airflow user.
    "Content-Security-Policy": "sandbox allow-scripts allow-downloads",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_MISSING_PAGE = (
    "This run has no report. Its last task writes one, unless there was nothing to load or the input was never read. "
    "If that task's log names a report, this server does not see the workers' [osdu] work_folder."
)


class Reply(NamedTuple):
    """An HTTP response."""

    content: bytes
    status: int
    headers: dict[str, str]


def report_file(dag_id: str, run_id: str, name: str) -> Reply:
    """Only for a caller who has been authorised."""
    if name not in REPORT_FILES:
        return _missing(f"A run's files are {', '.join(REPORT_FILES)}.")
    try:
        content = afresh(Config.read().folders.reports(dag_id, run_id) / name).read_bytes()
    except FileNotFoundError:
        return _missing(_MISSING_PAGE if name == PAGE else f"This run has no {name}.")
    if name == PAGE:
        return Reply(content, 200, _HEADERS | {"Content-Type": "text/html; charset=utf-8"})
    download = {"Content-Type": "application/json", "Content-Disposition": f'attachment; filename="{name}"'}
    return Reply(content, 200, _HEADERS | download)


def _missing(text: str) -> Reply:
    return Reply(text.encode(), 404, _HEADERS | {"Content-Type": "text/plain; charset=utf-8"})
