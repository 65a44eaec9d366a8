"""What Airflow's database says about one DAG run."""

import inspect
import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from graphlib import TopologicalSorter
from typing import Any

from airflow.models import DagModel, DagRun, TaskInstance, xcom
from airflow.models.serialized_dag import SerializedDagModel
from airflow.utils.session import create_session
from sqlalchemy import func, select
from sqlalchemy.orm import lazyload

from osdu_ingest.airflow.progress import CAUSE
from osdu_ingest.airflow.xcom import BLOCKED

_KEYS = ("report", "summary", "folders", "errors", BLOCKED, CAUSE)
_ENDED = ("success", "failed", "skipped", "upstream_failed", "removed")
_XCOM: Any = getattr(xcom, "XComModel", None) or xcom.BaseXCom


@dataclass
class Task:
    """One task of the run, or one of its mapped copies, with the XCom of its latest attempt."""

    task_id: str
    map_index: int
    state: str | None
    started: datetime | None
    ended: datetime | None
    xcom: dict[str, Any] = field(default_factory=dict)
    pushed_at: dict[str, datetime] = field(default_factory=dict)

    @property
    def has_ended(self) -> bool:
        return self.state in _ENDED


@dataclass
class RunFacts:
    """A run's state, and its tasks in the order in which they run."""

    state: str
    was_cleared: bool
    dag_is_paused: bool
    other_runs_running: int
    tasks: list[Task]

    @property
    def has_ended(self) -> bool:
        return self.state in _ENDED


def read_run(dag_id: str, run_id: str) -> RunFacts | None:
    """Asks for single columns, because a whole run comes with its conf, which may be many megabytes."""
    with create_session() as session:
        of_dag = DagRun.dag_id == dag_id
        run = session.execute(select(DagRun.state, DagRun.clear_number).where(of_dag, DagRun.run_id == run_id)).first()
        if not run:
            return None
        paused = session.scalar(select(DagModel.is_paused).where(DagModel.dag_id == dag_id))
        others = select(func.count(DagRun.id)).where(of_dag, DagRun.run_id != run_id, DagRun.state == "running")
        tasks = _read_tasks(session, dag_id, run_id)
        return RunFacts(run[0], bool(run[1]), bool(paused), session.scalar(others) or 0, tasks)


def _read_tasks(session: Any, dag_id: str, run_id: str) -> list[Task]:
    ti = TaskInstance
    query = (
        select(ti.try_number, ti.task_id, ti.map_index, ti.state, ti.start_date, ti.end_date)
        .where(ti.dag_id == dag_id, ti.run_id == run_id)
        .order_by(ti.task_id, ti.map_index)
    )
    entries, tasks = _read_xcom(session, dag_id, run_id), []
    for try_number, *columns in session.execute(query).all():
        task = Task(*columns)
        key = task.task_id, task.map_index
        if task.state == "up_for_retry" and "try_number" in inspect.signature(_XCOM.get_many).parameters:
            # Since Airflow 3.4 the task that waits is already the next attempt, which has no XCom.
            entries[key] = _read_xcom(session, dag_id, run_id, task_ids=task.task_id, try_number=try_number - 1)[key]
        for entry in entries[key]:
            if _is_of_latest_attempt(entry, task):
                task.xcom[entry.key], task.pushed_at[entry.key] = _decoded(entry.value), entry.timestamp
        if task.state != "removed":
            tasks.append(task)
    places = _places_in_dag(session, dag_id)
    return sorted(tasks, key=lambda task: places.get(task.task_id, len(places)))


def _places_in_dag(session: Any, dag_id: str) -> dict[str, int]:
    dag = SerializedDagModel.get_dag(dag_id, session=session)
    upstream = {task.task_id: sorted(task.upstream_task_ids) for task in (dag.tasks if dag else ())}
    return {task_id: place for place, task_id in enumerate(TopologicalSorter(upstream).static_order())}


def _read_xcom(session: Any, dag_id: str, run_id: str, **filters: Any) -> dict[tuple[str, int], list[Any]]:
    if "session" in inspect.signature(_XCOM.get_many).parameters:
        filters["session"] = session
    entries = defaultdict(list)
    for key in _KEYS:
        query = _XCOM.get_many(dag_ids=dag_id, run_id=run_id, key=key, **filters).options(lazyload("*"))
        for entry in session.scalars(getattr(query, "statement", query)):
            entries[entry.task_id, entry.map_index].append(entry)
    return entries


def _is_of_latest_attempt(entry: Any, task: Task) -> bool:
    """Before Airflow 3.4, a cleared task keeps its XCom until just after it has started again."""
    if task.state == "running":
        return bool(task.started and entry.timestamp >= task.started)
    return task.state in ("success", "failed", "up_for_retry")


def _decoded(value: Any) -> Any:
    """Some versions of Airflow store a value as JSON text, and the last task's `errors` may be such text too."""
    with suppress(ValueError, RecursionError):
        while isinstance(value, str) and value.startswith(('"', "[", "{")):
            value = json.loads(value)
    return value
