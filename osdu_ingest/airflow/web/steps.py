"""Words for each task of a run: what it does, how far it has come and why it failed."""

from dataclasses import dataclass

from osdu_ingest.airflow import task_ids
from osdu_ingest.airflow.config import Config
from osdu_ingest.airflow.links import log_path
from osdu_ingest.airflow.progress import CAUSE, Progress, read_progress
from osdu_ingest.airflow.web.run_facts import RunFacts, Task
from osdu_ingest.airflow.xcom import BLOCKED
from osdu_ingest.errors import UsageError
from osdu_ingest.state.stages import Stage

_TITLES = {
    task_ids.START: "Start the run",
    task_ids.PLAN: "Find the files",
    Stage.VALIDATE.task_id: "Validate the records",
    Stage.CHECK.task_id: "Check the references",
    task_ids.PLAN_UPLOADS: "Plan the uploads",
    task_ids.UPLOAD: "Upload the files",
    Stage.SAVE.task_id: "Compare and save",
    task_ids.FINISH: "Write the report",
    task_ids.REHEARSE: "Rehearse the backfill",
    task_ids.UNDO: "Undo the load",
}
_STATES = {
    None: "Not started",
    "scheduled": "Waiting for a free slot",
    "queued": "Waiting for a worker",
    "running": "Running",
    "restarting": "Restarting",
    "up_for_retry": "Waiting for a retry",
    "success": "Done",
    "failed": "Failed",
    "skipped": "Skipped",
    "upstream_failed": "Not run, because an earlier step failed",
}
_WITH_LOG = ("running", "restarting", "up_for_retry", "success", "failed")
_NO_CAUSE = "The task gave no reason. It may have crashed, been killed or been marked as failed."


@dataclass(frozen=True)
class Step:
    """One task as the tab shows it."""

    task: Task
    title: str
    state: str
    log: str | None
    cause: str | None
    progress: Progress | None


def step_of(dag_id: str, run_id: str, task: Task, run: RunFacts) -> Step:
    cause = _cause(task, run) if task.state in ("failed", "up_for_retry") else None
    passes_failure_on = task.state == "failed" and not cause
    return Step(
        task,
        title=_title(task, run),
        state="Failed, because an earlier step did" if passes_failure_on else _STATES.get(task.state, "Waiting"),
        log=log_path(dag_id, run_id, task.task_id, task.map_index) if task.state in _WITH_LOG else None,
        cause=cause,
        progress=_progress(dag_id, run_id, task),
    )


def _title(task: Task, run: RunFacts) -> str:
    title = _TITLES.get(task.task_id, task.task_id)
    copies = sum(each.task_id == task.task_id for each in run.tasks)
    return f"{title}, part {task.map_index + 1} of {copies}" if copies > 1 else title


def _cause(task: Task, run: RunFacts) -> str | None:
    """None for a task that only passes on another task's failure."""
    if task.xcom.get(BLOCKED):
        return None
    errors = task.xcom.get("errors")
    if not isinstance(errors, dict):
        return str(errors or task.xcom.get(CAUSE) or _NO_CAUSE)
    # The last task has the errors of the whole run, by task id.
    if own := task.xcom.get(CAUSE) or errors.get(task.task_id):
        return str(own)
    if not errors or task.state == "up_for_retry":
        return _NO_CAUSE
    if any(each.state == "failed" for each in run.tasks if each is not task):
        return None
    return "It failed because of an earlier attempt of another step. Clear this task to bring the run up to date."


def _progress(dag_id: str, run_id: str, task: Task) -> Progress | None:
    if task.state != "running" or not task.started:
        return None
    try:
        file = Config.read().folders.progress(dag_id, run_id, task.task_id, task.map_index)
    except UsageError:  # the task will fail for the same setting, and say so
        return None
    return read_progress(file, task.started.timestamp())
