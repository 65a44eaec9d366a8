"""All that differs between Airflow 2 and 3 in a DAG or a task, beyond what Airflow's compatibility provider hides."""

import json
from collections.abc import Collection
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from airflow.providers.common.compat.sdk import conf
from airflow.providers.common.compat.version_compat import AIRFLOW_V_3_0_PLUS


class TaskState(NamedTuple):
    """The state of one task of the run, or of one of its mapped copies."""

    task_id: str
    map_index: int
    state: str | None


def task_states(context: Any, task_ids: Collection[str]) -> list[TaskState]:
    if not AIRFLOW_V_3_0_PLUS:
        instances = context["dag_run"].get_task_instances()
        return [TaskState(each.task_id, each.map_index, each.state) for each in instances if each.task_id in task_ids]
    ti = context["ti"]
    by_run = ti.get_task_states(dag_id=ti.dag_id, run_ids=[ti.run_id], task_ids=list(task_ids))
    states = []
    for key, state in by_run.get(ti.run_id, {}).items():
        task_id, _, map_index = (key, "", "-1") if key in task_ids else key.rpartition("_")
        states.append(TaskState(task_id, int(map_index), state))
    return states


def is_running(context: Any, dag_id: str, task_id: str) -> bool:
    """Whether that task is running in any run of that DAG."""
    if AIRFLOW_V_3_0_PLUS:
        return bool(context["ti"].get_ti_count(dag_id=dag_id, task_ids=[task_id], states=["running"]))
    from airflow.models import DagRun
    from airflow.utils.state import DagRunState

    runs = DagRun.find(dag_id=dag_id, state=DagRunState.RUNNING)
    return any((task := run.get_task_instance(task_id)) and task.state == "running" for run in runs)


def note_on_run(context: Any, opening: str, name: str) -> None:
    """Where Airflow lets a task do so. A note that somebody else wrote, which has another opening, stays."""
    update = getattr(context["ti"], "update_dagrun_note", None)
    if update and (context["dag_run"].note or opening).startswith(opening):
        code = name.replace("`", "'")  # a note is Markdown
        update(f"{opening}`{code}`")


def has_backfill_form(dag: Any) -> bool:
    if not AIRFLOW_V_3_0_PLUS:
        return False
    timetable = getattr(dag.timetable, "timetable", dag.timetable)  # the time in a schedule of assets and time
    return bool(timetable.can_be_scheduled and not getattr(timetable, "asset_triggered", False))


@cache
def can_show_docs() -> bool:
    """With linkify-it-py 3, Airflow 2 answers every page of a DAG that has docs with an error."""
    if AIRFLOW_V_3_0_PLUS:
        return True
    from linkify_it import LinkifyIt

    return hasattr(LinkifyIt, "pretest")


def triggered_at(context: Any) -> datetime:
    """Stays the same when the run is cleared."""
    dag_run = context["dag_run"]
    moment: datetime = dag_run.run_after if AIRFLOW_V_3_0_PLUS else dag_run.logical_date
    return moment


def triggering_user(context: Any) -> str | None:
    """Airflow 2 does not keep who started a run."""
    return getattr(context["dag_run"], "triggering_user_name", None)


def for_latest_info(value: Any) -> Any:
    """Workflow's `latestInfo` drops what Airflow's API does not give as text. Only Airflow 2's API converts it."""
    return json.dumps(value, ensure_ascii=False) if AIRFLOW_V_3_0_PLUS else value


def base_url() -> str:
    return str(conf.get("api" if AIRFLOW_V_3_0_PLUS else "webserver", "base_url", fallback=""))
