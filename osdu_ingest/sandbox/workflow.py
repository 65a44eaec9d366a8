"""The Workflow service's record of runs. It triggers nothing."""

import time
import uuid
from typing import Any, Literal

import msgspec

from osdu_ingest.sandbox.messages import Refusal, Reply, Request, Route, json_reply

_RUNS = "/api/workflow/v1/workflow/(?P<name>[^/]+)/workflowRun"
_FINAL = ("finished", "success", "failed")


class _Trigger(msgspec.Struct, rename="camel"):
    run_id: str | None = None
    execution_context: dict[str, Any] = {}


class _Update(msgspec.Struct):
    status: Literal["submitted", "queued", "running", "finished", "success", "failed"]


class Run(msgspec.Struct, rename="camel"):
    """One Workflow run."""

    workflow_id: str
    run_id: str
    submitted_by: str
    start_time_stamp: int
    end_time_stamp: int | None = None
    status: str = "submitted"


class Workflow:
    """Keeps each run's status."""

    def __init__(self) -> None:
        self.runs: dict[tuple[str, str], Run] = {}
        self.routes = [
            Route("workflow", "POST", _RUNS, self._trigger),
            Route("workflow", "PUT", f"{_RUNS}/(?P<id>[^/]+)", self._update),
            Route("workflow", "GET", f"{_RUNS}/(?P<id>[^/]+)", lambda request: json_reply(self._find(request))),
        ]

    def add(self, name: str, run_id: str, user: str) -> Run:
        run = self.runs[name, run_id] = Run(name, run_id, user, _milliseconds())
        return run

    def _trigger(self, request: Request) -> Reply:
        trigger = request.parse(_Trigger)
        name, run_id = request.arguments["name"], trigger.run_id or str(uuid.uuid4())
        if "userId" in trigger.execution_context:
            raise Refusal(400, "Bad Request", "The key userId in the execution context is reserved")
        if (name, run_id) in self.runs:
            raise Refusal(409, "Conflict", f"A run with id {run_id} already exists")
        return json_reply(self.add(name, run_id, request.user))

    def _update(self, request: Request) -> Reply:
        status = request.parse(_Update).status
        run = self._find(request)
        if run.status in _FINAL:
            message = f"WorkflowRun with name {run.workflow_id} and for Run Id {run.run_id} already completed"
            raise Refusal(400, "Bad Request", f"WorkflowRunCompletedException: {message}")
        run.status = status
        if status in _FINAL:
            run.end_time_stamp = _milliseconds()
        return json_reply(run)

    def _find(self, request: Request) -> Run:
        name, run_id = request.arguments["name"], request.arguments["id"]
        if (name, run_id) not in self.runs:
            raise Refusal(404, "Not Found", f"Workflow {name} has no run {run_id}")
        return self.runs[name, run_id]


def _milliseconds() -> int:
    return time.time_ns() // 1_000_000
