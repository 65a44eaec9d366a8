"""Triggers as the Workflow service sends them, and the names of the DAGs' tasks."""

import json
import re

CALLER_TOKEN = "callers-own-token-5f1c9a"
START, VALIDATE, CHECK, SAVE, FINISH = TASKS = (
    "update_status_running_task",
    "validate_manifest_schema_task",
    "provide_manifest_integrity_task",
    "process_single_manifest_file_task",
    "update_status_finished_task",
)
PLAN = "plan_landing_task"
UNDO = "undo_run_task"


def result(value):
    """A result of the last task, which is JSON text on Airflow 3 if Workflow triggered the run."""
    return json.loads(value) if isinstance(value, str) else value


def workflow_conf(sandbox, name, run_id, manifest, **context):
    """Also registers the run, as that service does."""
    sandbox.add_workflow_run(name, run_id)
    payload = {"AppKey": "tests", "data-partition-id": sandbox.partition}
    return {
        "run_id": run_id,
        "workflow_name": name,
        "correlation_id": f"correlation-{run_id}",
        "authToken": f"Bearer {CALLER_TOKEN}",
        "execution_context": {"Payload": payload, "manifest": manifest, "userId": "ada@example.com", **context},
    }


def without_run(summary):
    """The summary of a run that kept a history, less the id that it must end with."""
    return re.fullmatch(r"(.*) Run \d{8}-\d{6}-[0-9a-f]{10}\.", summary)[1]
