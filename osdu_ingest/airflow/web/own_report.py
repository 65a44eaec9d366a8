"""Tells whether the files in a run's report folder are that run's present report.

The folder is named after the run's id, so it may hold the report of a deleted run with the same id, or the one from
before the run was cleared. XCom is deleted with its run, which makes it the proof of ownership.
"""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from osdu_ingest.airflow.config import Config
from osdu_ingest.airflow.web.run_facts import RunFacts, Task
from osdu_ingest.common.locations import afresh, entries_of
from osdu_ingest.platform.redaction import redact
from osdu_ingest.state.run_folders import PAGE, REPORT_FILES


@dataclass(frozen=True)
class OwnReport:
    """A report that this run wrote, and those of its files that this server can see."""

    author: Task
    written: datetime
    files: tuple[str, ...]
    fault: str = ""  # why this server cannot show it


def report_folder(dag_id: str, run_id: str) -> Path:
    return Config.read().folders.reports(dag_id, run_id)


def concluding_task(run: RunFacts) -> Task | None:
    """The task that was the last to say how the run went."""
    said = [(task.pushed_at[key], task) for task in run.tasks for key in ("report", "summary") if key in task.xcom]
    return max(said, key=lambda each: each[0])[1] if said else None


def own_report(dag_id: str, run_id: str, run: RunFacts) -> OwnReport | None:
    author = concluding_task(run)
    if not author:
        return _report_without_xcom(dag_id, run_id, run)
    more_to_come = not run.has_ended and not all(task.has_ended or task is author for task in run.tasks)
    # Tasks that a DAG has after its summary do not outdate the report, unless the run was cleared.
    if "report" not in author.xcom or (more_to_come and (run.was_cleared or "summary" not in author.xcom)):
        return None
    try:
        folder = report_folder(dag_id, run_id)
        files = _files_in(folder)
        fault = "" if PAGE in files else f"This server finds no {PAGE} in {folder}."
    except Exception as error:  # each store has errors of its own
        files, fault = (), f"This server cannot read the work folder: {redact(str(error), ()).rstrip('.')}."
    return OwnReport(author, author.pushed_at["report"], files, fault)


def _report_without_xcom(dag_id: str, run_id: str, run: RunFacts) -> OwnReport | None:
    """Some deployments delete XCom. A report is then the run's own if it is no older than the run's last task."""
    started = [(task.started, task) for task in run.tasks if task.started and task.state in ("success", "failed")]
    if not run.has_ended or not started or any(task.xcom for task in run.tasks):
        return None
    since, last = max(started, key=lambda each: each[0])
    try:
        folder = report_folder(dag_id, run_id)
        is_own = afresh(folder / PAGE).stat().st_mtime >= int(since.timestamp())  # stores count whole seconds
        return OwnReport(last, since, _files_in(folder)) if is_own else None
    except Exception:  # nothing says that there ever was a report
        return None


def _files_in(folder: Path) -> tuple[str, ...]:
    names = {path.name for path in entries_of(folder)}
    return tuple(name for name in REPORT_FILES if name in names)
