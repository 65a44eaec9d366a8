"""Runs the Osdu_ingest DAG in a throwaway Airflow against a sandbox, as the Workflow service would trigger it.

That DAG's trigger carries no files, so the work product is then loaded with its file as the command line does it.
"""

import json
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from subprocess import PIPE, STDOUT
from typing import Any

from osdu_ingest.api import ingest
from osdu_ingest.errors import IngestError
from osdu_ingest.report.model import Report
from osdu_ingest.report.sentences import files_line, headline
from osdu_ingest.report.text import render_text
from osdu_ingest.sandbox import Sandbox
from osdu_ingest.settings import AuthSettings, PlatformSettings
from osdu_ingest.state.run_folders import REPORT
from osdu_ingest.testing.airflow_home import AIRFLOW, connection_to, isolated_environment

_DAG_ID, _RUN_ID = "Osdu_ingest", "demo"
_LOG_LINES_SHOWN = 40
_MANIFESTS, _FILES = Path(__file__).with_name("manifests"), Path(__file__).with_name("files")
_WORK_PRODUCT = _MANIFESTS / "well-log.json"


class DemoFailed(IngestError):
    """The demo did not end as it should. The message holds the end of Airflow's log."""

    def __init__(self, what: str, log: str) -> None:
        super().__init__(
            "\n".join([f"{what} These are the last lines of Airflow's log:", *log.splitlines()[-_LOG_LINES_SHOWN:]])
        )


def run_demo(say: Callable[[str], None]) -> Report:
    samples = sorted(set(_MANIFESTS.glob("*.json")) - {_WORK_PRODUCT})
    with tempfile.TemporaryDirectory(prefix="osdu-ingest-demo-") as folder, Sandbox() as sandbox:
        home = Path(folder)
        environment = isolated_environment(home) | {"AIRFLOW_CONN_OSDU_DEFAULT": connection_to(sandbox)}

        def airflow(*arguments: str) -> subprocess.CompletedProcess[str]:
            command = [*AIRFLOW, *arguments]
            return subprocess.run(command, env=environment, cwd=home, text=True, stdout=PIPE, stderr=STDOUT)

        say(f"A sandbox at {sandbox.url} stands in for an OSDU platform.")
        say("A temporary Airflow is being set up, which takes a moment.")
        if (done := airflow("db", "migrate")).returncode:
            raise DemoFailed("Airflow could not create its database.", done.stdout)
        say(f"The DAG {_DAG_ID} now loads {len(samples)} manifests, and one of them has mistakes on purpose.")
        say("\n".join(f"  The summary calls {file.name} manifest#/{number}." for number, file in enumerate(samples)))
        sandbox.add_workflow_run(_DAG_ID, _RUN_ID)
        conf = _workflow_conf(sandbox, [json.loads(file.read_bytes()) for file in samples])
        log = airflow("dags", "test", _DAG_ID, "--conf", json.dumps(conf, separators=(",", ":"))).stdout
        if not (path := next(home.rglob(REPORT), None)):
            raise DemoFailed("The run left no report.", log)
        report, stored = Report.read(path), sorted(sandbox.records())
        status = sandbox.workflow_status(_DAG_ID, _RUN_ID)
        if (report.status, status) != ("rejections", "failed") or stored != sorted(report.ids.get("created", ())):
            raise DemoFailed("The run did not end as it should.", log)
        # Without its id, the summary does not offer to undo a run whose history is about to be removed.
        say(f"\n{render_text(report.model_copy(update={'run': None}), colour=True)}\n")
        _load_work_product(sandbox, say)
        say("\nThe sandbox now holds these records:")
        say("\n".join(f"  {record_id}" for record_id in sorted(sandbox.records())))
    say(
        f"\nThe demo worked. The DAG run ended as '{status}', as a run that rejects records always does.\n"
        "The sandbox, its records and the temporary Airflow are gone now.\n"
        "To load records yourself, follow docs/quick-start.md."
    )
    return report


def _load_work_product(sandbox: Sandbox, say: Callable[[str], None]) -> None:
    settings = PlatformSettings(url=sandbox.url, partition=sandbox.partition, auth=AuthSettings.of(token=sandbox.token))
    first = f"Next, {_WORK_PRODUCT.name} is loaded with its data file, as 'osdu-ingest run --files' would do it."
    for step, uploads in (first, 1), ("Loading it a second time changes nothing.", 0):
        report = ingest(_WORK_PRODUCT, files=_FILES, settings=settings, history=False)
        if not (report.ok and report.uploads and report.uploads.uploaded.files == uploads):
            raise IngestError(f"The work product did not load as it should.\n{render_text(report)}")
        say(f"{step}\n  {headline(report)} {files_line(report)}")


def _workflow_conf(sandbox: Sandbox, manifests: list[Any]) -> dict[str, Any]:
    context = {"Payload": {"AppKey": "demo", "data-partition-id": sandbox.partition}, "manifest": manifests}
    return {"run_id": _RUN_ID, "workflow_name": _DAG_ID, "execution_context": context}
