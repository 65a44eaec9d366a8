"""A DAG run as one of its tasks sees it."""

import hashlib
from collections.abc import Collection, Sequence
from datetime import UTC
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from osdu_ingest.airflow.config import Config
from osdu_ingest.airflow.versions import TaskState, task_states, triggered_at, triggering_user
from osdu_ingest.airflow.xcom import Lists, pull_plan
from osdu_ingest.errors import UsageError
from osdu_ingest.inputs.trigger import Caller, Order, Trigger
from osdu_ingest.state.run_folders import REPORT
from osdu_ingest.state.work_folder import WorkFolder

if TYPE_CHECKING:
    from osdu_ingest.history.recorder import RunIdentity


class Run:
    """Each part is read on first use, so a wrong trigger or setting fails only what depends on it."""

    def __init__(self, context: Any) -> None:
        self.context = context
        self.ti = context["ti"]
        # Airflow can be told not to merge conf into params. Neither is ever rendered as a template.
        self._conf = {**context["params"], **(context["dag_run"].conf or {})}

    @cached_property
    def caller(self) -> Caller:
        return Caller.read(self._conf)

    @property
    def by_workflow(self) -> bool:
        """Whether the Workflow service triggered the run, however wrong the rest of the trigger is."""
        return bool(self._conf.get("workflow_name") and self._conf.get("run_id"))

    @cached_property
    def trigger(self) -> Trigger:
        return Trigger.read(self._conf, own_keys=getattr(self.context.get("dag"), "params", ()))

    @cached_property
    def order(self) -> Order:
        return self.trigger.order

    @property
    def to_undo(self) -> str:
        if not (target := self.text("run")):
            raise UsageError("The trigger names no run to undo. Set run to the id in that load's summary.")
        return target

    def text(self, key: str) -> str:
        """A field of the trigger that only one DAG has. It is empty unless the trigger has text there."""
        return value.strip() if isinstance(value := self._conf.get(key), str) else ""

    @property
    def allows_rejections(self) -> bool:
        return self.order.allow_rejections or self.config.allow_rejections

    @cached_property
    def config(self) -> Config:
        return Config.read()

    @cached_property
    def work(self) -> WorkFolder:
        return WorkFolder(self.config.folders.work(self.ti.dag_id, self.ti.run_id))

    @cached_property
    def reports(self) -> Path:
        return self.config.folders.reports(self.ti.dag_id, self.ti.run_id)

    def identity(self, given: Sequence[str]) -> "RunIdentity":
        from osdu_ingest.history.recorder import RunIdentity

        digest = hashlib.sha256(ascii([self.ti.dag_id, self.ti.run_id, *given]).encode()).hexdigest()
        return RunIdentity(
            id=f"{triggered_at(self.context).astimezone(UTC):%Y%m%d-%H%M%S}-{digest[:10]}",
            user=self.trigger.user or triggering_user(self.context) or "airflow",
            origin=f"DAG {self.ti.dag_id}, run {self.ti.run_id}",
        )

    def states(self, task_ids: Collection[str]) -> list[TaskState]:
        """Less the mapped tasks of an earlier, wider plan, which Airflow 2 may even start, to no avail."""
        states = task_states(self.context, task_ids)
        mapped = {each.task_id for each in states if each.map_index > 0}
        counts = {task_id: pull_plan(self.ti, task_id).get("count") for task_id in mapped}
        return [each for each in states if not ((count := counts.get(each.task_id)) and each.map_index >= count)]

    def push(self, **values: Any) -> None:
        for key, value in values.items():
            self.ti.xcom_push(key=key, value=value)

    def push_history_run(self, run_id: str | None) -> None:
        if run_id:
            self.push(run=run_id)

    def push_report(self) -> None:
        """Once the report's files are written. The run's tab shows only a report that one of its tasks names."""
        self.push(report=str(self.reports / REPORT))

    def push_omitted(self, lists: Lists) -> None:
        if lists.omitted:
            self.push(omitted={**lists.omitted, "report": str(self.reports / REPORT)})
