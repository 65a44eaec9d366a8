"""Plays Airflow's part for one DAG run, in memory."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from types import SimpleNamespace
from typing import Any

import pytest
from airflow.providers.common.compat.sdk import AirflowSkipException
from airflow.providers.common.compat.version_compat import AIRFLOW_V_3_0_PLUS


@dataclass
class OperatorRunner:
    """Calls share the run: its conf, its XCom and its tasks' states. Calling a task again is like clearing it."""

    dag_id: str = "test_dag"
    run_id: str = "test_run"
    conf: dict[str, Any] = field(default_factory=dict)
    interval: tuple[datetime, datetime] | None = None
    triggered_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    tasks: dict[tuple[str, int], "TaskInstance"] = field(default_factory=dict)

    def __call__(
        self, operator: Any, conf: Mapping[str, Any] | None = None, map_index: int = -1, retries_left: int = 0
    ) -> dict[str, Any]:
        """What the operator raises comes through; `xcom` then has what it pushed before."""
        if conf is not None:
            self.conf = json.loads(json.dumps(conf))
        ti = self.tasks[operator.task_id, map_index] = TaskInstance(self, operator.task_id, map_index, retries_left)
        try:
            if (result := operator.execute(self._context(operator, ti))) is not None:
                ti.xcom_push("return_value", result)
        except BaseException as error:
            ti.state = "skipped" if isinstance(error, AirflowSkipException) else "failed"
            raise
        ti.state = "success"
        return ti.xcom

    def xcom(self, task_id: str, map_index: int = -1) -> dict[str, Any]:
        return self.tasks[task_id, map_index].xcom

    def set_state(self, task_id: str, state: str) -> None:
        """As the scheduler does for a task that it skips, or whose upstream failed."""
        for ti in self.instances_of(task_id) or [self.tasks.setdefault((task_id, -1), TaskInstance(self, task_id))]:
            ti.state = state

    def instances_of(self, task_id: str) -> list["TaskInstance"]:
        return [self.tasks[key] for key in sorted(self.tasks) if key[0] == task_id]

    def _context(self, operator: Any, ti: "TaskInstance") -> dict[str, Any]:
        dag_run = SimpleNamespace(
            run_id=self.run_id,
            conf=self.conf,
            run_after=self.triggered_at,
            logical_date=self.triggered_at,
            get_task_instances=self.tasks.values,
        )
        context = {"ti": ti, "task_instance": ti, "task": operator, "dag_run": dag_run, "run_id": self.run_id}
        context["params"] = operator.params.dump() | self.conf
        return context | dict(zip(("data_interval_start", "data_interval_end"), self.interval or (), strict=False))


class TaskInstance:
    """As much of Airflow's task instance as the operators use."""

    try_number = 1

    def __init__(self, run: OperatorRunner, task_id: str, map_index: int = -1, max_tries: int = 0) -> None:
        self._run, self.dag_id, self.run_id = run, run.dag_id, run.run_id
        self.task_id, self.map_index, self.max_tries = task_id, map_index, max_tries
        self.state = "running"
        self.xcom: dict[str, Any] = {}

    def xcom_push(self, key: str, value: Any) -> None:
        self.xcom[key] = json.loads(json.dumps(value))

    def xcom_pull(self, task_ids: str, key: str = "return_value", map_indexes: int | None = None) -> Any:
        instances = [ti for ti in self._run.instances_of(task_ids) if map_indexes in (None, ti.map_index)]
        values = [ti.xcom[key] for ti in instances if key in ti.xcom]
        return values if len(values) > 1 else next(iter(values), None)

    def get_task_states(self, dag_id: str, run_ids: list[str], task_ids: list[str]) -> dict[str, dict[str, str]]:
        instances = [ti for task_id in task_ids for ti in self._run.instances_of(task_id)]
        return {self.run_id: {ti.task_id + f"_{ti.map_index}" * (ti.map_index >= 0): ti.state for ti in instances}}


def keep_to_environment(monkeypatch: pytest.MonkeyPatch) -> None:
    """Airflow 2 would ask its database for each Variable or connection that the environment lacks."""
    if not AIRFLOW_V_3_0_PLUS:
        for method in ("get_variable", "get_connection"):
            monkeypatch.setattr(f"airflow.secrets.metastore.MetastoreBackend.{method}", lambda *_, **__: None)
