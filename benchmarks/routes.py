"""The three ways to start a load, each timed as a whole."""

import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import psutil

from benchmarks.stand_in import StandIn
from benchmarks.workloads import Workload
from harness.deployment import Deployment, free_port
from harness.paths import COMMAND
from harness.public_data import REFERENCE_VALUE_VARIABLES as VARIABLES
from osdu_ingest import Report

VARIABLE_OPTIONS = [f"--var={name}={value}" for name, value in VARIABLES.items()]

_EXITS_WITH_A_REPORT = (0, 1, 3)
_LIBRARY_SCRIPT = """
import json, pathlib, sys
from osdu_ingest import LoadOptions, ingest
report = ingest(sys.argv[1], options=LoadOptions(variables=json.loads(sys.argv[2])))
pathlib.Path(sys.argv[3]).write_bytes(report.to_json())
"""


@dataclass
class Result:
    """What was measured of one run."""

    seconds: float
    cpu_seconds: float
    megabytes: float
    report: Report | None = None
    calls: Counter[str] = field(default_factory=Counter)
    new_versions: int = 0
    queue_waits: list[float] = field(default_factory=list)

    def stage_seconds(self, name: str) -> float:
        return sum(stage.seconds for stage in self.report.timing.stages if stage.name == name)

    def step_seconds(self, name: str) -> float:
        return sum(step.seconds for stage in self.report.timing.stages for step in stage.steps if step.name == name)


def measure(command: list[Any], environment: dict[str, str] | None = None, report: Path | None = None) -> Result:
    # An installed package has its bytecode, so let this checkout have it too.
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    if report:
        report.unlink(missing_ok=True)  # an earlier run's must not pass for this one's
    launcher = [sys.executable, Path(__file__).with_name("measure.py")]
    done = subprocess.run([*launcher, *command], env=inherited | (environment or {}), capture_output=True, text=True)
    code, *figures = json.loads(done.stdout)
    if code not in _EXITS_WITH_A_REPORT or "Traceback" in done.stderr:
        raise RuntimeError(f"{command} exited {code}: {done.stderr[-2000:]}")
    return Result(*figures, Report.read(report) if report else None)


@contextmanager
def pinned_to(cores: int) -> Iterator[None]:
    """Commands that are started inside inherit the limit."""
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()
    if len(allowed) < cores:
        raise RuntimeError(f"This section needs Linux with {cores} or more cores.")
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


class Cli:
    """Runs the `osdu-ingest` command."""

    name, port = "CLI", 0

    def __init__(self, scratch: Path) -> None:
        self._report = scratch / "report.json"

    def run(self, workload: Workload, platform: StandIn, *options: str) -> Result:
        command = [COMMAND, "run", workload.folder, *VARIABLE_OPTIONS, "--report", self._report, *options]
        return measure(command, platform.environment(), self._report)

    def upload(self, workload: Workload, platform: StandIn) -> Result:
        return self.run(workload, platform, f"--files={workload.folder}")

    def undo(self, run: str, platform: StandIn) -> Result:
        return measure([COMMAND, "undo", run, "--report", self._report], platform.environment(), self._report)

    def validate(self, workload: Workload, schemas: Path, *options: str) -> Result:
        command = [COMMAND, "validate", workload.folder, *VARIABLE_OPTIONS, "--schemas", schemas, *options]
        return measure([*command, "--report", self._report], report=self._report)


class Library(Cli):
    """Calls `ingest` in a new Python process."""

    name = "library"

    def run(self, workload: Workload, platform: StandIn) -> Result:
        command = [sys.executable, "-c", _LIBRARY_SCRIPT, workload.folder, json.dumps(VARIABLES), self._report]
        return measure(command, platform.environment(), self._report)


class Dag:
    """A DAG under a real scheduler, from the start of the DAG run to its end."""

    name = "DAG"

    def __init__(self, airflow: Deployment, port: int) -> None:
        self._airflow, self.port = airflow, port

    def run(self, workload: Workload, platform: StandIn) -> Result:
        conf = {"manifest": platform.add_dataset(workload.files), "variables": VARIABLES}
        return self._reported("Osdu_ingest_by_reference", conf)

    def upload(self, workload: Workload, platform: StandIn) -> Result:
        """The landing DAG with `upload_files`. The workload's folder is directly under its root."""
        return self._reported("uploading", {"files": [workload.folder.name]})

    def _reported(self, dag_id: str, conf: dict[str, Any]) -> Result:
        run, result = self._timed(dag_id, conf)
        result.report = Report.model_validate(run.report())
        result.cpu_seconds = sum(stage.cpu_seconds for stage in result.report.timing.stages)
        return result

    def empty_run_seconds(self) -> float:
        return self._timed("empty", {})[1].seconds

    def _timed(self, dag_id: str, conf: dict[str, Any]) -> tuple[Any, Result]:
        run, largest = self._airflow.trigger(dag_id, str(uuid.uuid4()), conf), 0
        while not (state := self._airflow.call("GET", run.path))["end_date"]:
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    if "worker" in " ".join(process.cmdline()):
                        largest = max(largest, process.memory_info().rss)
            time.sleep(1)
        seconds = datetime.fromisoformat(state["end_date"]) - datetime.fromisoformat(state["start_date"])
        return run, Result(seconds.total_seconds(), 0, largest / 1e6)


@contextmanager
def dag_route(scratch: Path) -> Iterator[Dag]:
    port = free_port()
    connection = {
        "conn_type": "osdu",
        "host": f"http://127.0.0.1:{port}",
        "password": "any",
        "extra": {"partition": "opendes"},
    }
    settings = {
        "AIRFLOW_CONN_OSDU_DEFAULT": json.dumps(connection),
        "AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "1",
        "AIRFLOW__OSDU__LANDING_ROOT": str(scratch),
    }
    dags = [Path(__file__).with_name(name) for name in ("empty_dag.py", "uploading_dag.py")]
    with Deployment(Path(tempfile.mkdtemp(prefix="airflow-", dir=scratch)), settings, dags) as airflow:
        route = Dag(airflow, port)
        route.empty_run_seconds()  # the first run also pays for starting the workers
        yield route
