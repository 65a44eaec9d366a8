"""Runs the Osdu_ingest DAG in a throwaway Airflow against a sandbox, as the Workflow service would trigger it."""

import json
import subprocess
import tempfile
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from subprocess import PIPE, STDOUT
from typing import Any

from osdu_ingest.errors import IngestError
from osdu_ingest.report.model import Report
from osdu_ingest.report.text import render_text
from osdu_ingest.sandbox import Sandbox
from osdu_ingest.state.run_folders import REPORT
from osdu_ingest.testing.airflow_home import AIRFLOW, connection_to, isolated_environment

_DAG_ID, _RUN_ID = "Osdu_ingest", "demo"
_LOG_LINES_SHOWN = 40


class DemoFailed(IngestError):
    """The demo did not end as it should. The message holds the end of Airflow's log."""

    def __init__(self, what: str, log: str) -> None:
        super().__init__("\n".join([f"{what} Airflow's log ends:", *log.splitlines()[-_LOG_LINES_SHOWN:]]))


def run_demo(say: Callable[[str], None]) -> Report:
    samples = sorted((files("osdu_ingest.demo") / "manifests").iterdir(), key=lambda file: file.name)
    with tempfile.TemporaryDirectory(prefix="osdu-ingest-demo-") as folder, Sandbox() as sandbox:
        home = Path(folder)
        environment = isolated_environment(home) | {"AIRFLOW_CONN_OSDU_DEFAULT": connection_to(sandbox)}

        def airflow(*arguments: str) -> subprocess.CompletedProcess[str]:
            command = [*AIRFLOW, *arguments]
            return subprocess.run(command, env=environment, cwd=home, text=True, stdout=PIPE, stderr=STDOUT)

        say(f"A sandbox plays the OSDU platform at {sandbox.url}.")
        say("Setting up a temporary Airflow ...")
        if (done := airflow("db", "migrate")).returncode:
            raise DemoFailed("Airflow could not create its database.", done.stdout)
        say(f"Running the DAG {_DAG_ID} on a list of {len(samples)} manifests, one of them with mistakes:")
        say("\n".join(f"  manifest#/{number} is {file.name}" for number, file in enumerate(samples)))
        sandbox.add_workflow_run(_DAG_ID, _RUN_ID)
        conf = _workflow_conf(sandbox, [json.loads(file.read_bytes()) for file in samples])
        log = airflow("dags", "test", _DAG_ID, "--conf", json.dumps(conf, separators=(",", ":"))).stdout
        if not (path := next(home.rglob(REPORT), None)):
            raise DemoFailed("The run left no report.", log)
        report, stored = Report.read(path), sorted(sandbox.records())
        status = sandbox.workflow_status(_DAG_ID, _RUN_ID)
    if (report.status, status) != ("rejections", "failed") or stored != sorted(report.ids.get("created", ())):
        raise DemoFailed("The run did not end as it should.", log)
    say("\n".join(["", "The platform now holds", *(f"  {record_id}" for record_id in stored), ""]))
    say(render_text(report, colour=True))
    say(f"\nThe demo worked. The run and its Workflow status are '{status}' on purpose: no loss looks like success.")
    return report


def _workflow_conf(sandbox: Sandbox, manifests: list[Any]) -> dict[str, Any]:
    context = {"Payload": {"AppKey": "demo", "data-partition-id": sandbox.partition}, "manifest": manifests}
    return {"run_id": _RUN_ID, "workflow_name": _DAG_ID, "execution_context": context}
