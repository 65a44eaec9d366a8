"""The DAG files, and the demo that runs one of them with `airflow dags test`."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from harness.paths import COMMAND
from osdu_ingest.airflow.dags import ingest_dag, landing_dag, landing_dags
from osdu_ingest.inputs.trigger import Order
from osdu_ingest.testing import manifest, well
from tests.airflow.payloads import CHECK, FINISH, SAVE, TASKS, VALIDATE

ROOT = Path(__file__).parent.parent.parent

PARSE_ALL = """
import json, runpy, sys
from pathlib import Path
from airflow.providers.common.compat.sdk import BaseHook, Variable
from osdu_ingest.airflow.config import Config
Variable.get = BaseHook.get_connection = Config.read = None
ids = [runpy.run_path(str(path))["dag"].dag_id for path in sorted(Path(sys.argv[1]).glob("*_dag.py"))]
print(json.dumps([ids, [name for name in sys.modules if name.startswith("osdu_ingest.")]]))
"""


def examples_in(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_parsing_reads_nothing_and_imports_no_stage():
    done = subprocess.run([sys.executable, "-c", PARSE_ALL, ROOT / "dags"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    ids, modules = json.loads(done.stdout.splitlines()[-1])
    assert sorted(ids) == ["Osdu_ingest", "Osdu_ingest_by_reference", "Osdu_ingest_landing", "Osdu_ingest_undo"]
    assert not [name for name in modules if name.split(".")[1] in ("stages", "platform", "report", "schemas")]


@pytest.mark.parametrize("by_reference", [False, True])
def test_the_workflow_dags_keep_the_incumbents_tasks(by_reference):
    dag = ingest_dag(by_reference=by_reference)
    assert tuple(task.task_id for task in dag.topological_sort()) == TASKS
    assert [task.task_id for task in dag.leaves] == [FINISH]


@pytest.mark.parametrize("factory", [ingest_dag, landing_dag])
def test_the_pool_holds_the_tasks_that_call_storage(factory):
    assert {task.pool for task in factory().tasks} == {"default_pool"}
    assert {task.task_id for task in factory(storage_pool="p").tasks if task.pool == "p"} == {CHECK, SAVE}


def test_the_forms_explain_every_option():
    params = {name: dag.params.get_param(name) for dag in (ingest_dag(), landing_dags()[1]) for name in dag.params}
    assert params.keys() == {*(field.alias or name for name, field in Order.model_fields.items()), "partition"}
    assert all(len(param.description) > 15 and param.schema["title"] for param in params.values())


def test_the_options_of_a_dag_without_form_fields_still_reach_its_tasks():
    for dag in landing_dags(options={"dry_run": True}, params={"own": 1}):
        assert all(task.params["dry_run"] is True and task.params["own"] == 1 for task in dag.tasks)
        assert "own" in dag.params


def test_a_factorys_options_are_the_triggers_defaults(run_operator):
    task = ingest_dag(options={"variables": {"DATE": "2020-01-01T00:00:00Z"}}).get_task(VALIDATE)
    conf = {"manifest": manifest(well("a", SpudDate="{{DATE}}"))}
    assert run_operator(task, conf)["skipped_ids"] == []
    assert len(run_operator(task, conf | {"variables": {}})["skipped_ids"]) == 1
    with pytest.raises(ValueError, match="owner: not among the options"):
        ingest_dag(options={"owner": "x"})


def test_a_landing_dag_saves_one_interval_at_a_time_and_does_not_catch_up():
    dag = landing_dag()
    assert (dag.max_active_runs, dag.get_task(SAVE).max_active_tis_per_dag, dag.catchup) == (1, 1, False)


def test_the_demo_works_and_leaves_the_users_airflow_and_history_alone(tmp_path):
    own = {"HOME": str(tmp_path), "AIRFLOW_HOME": str(tmp_path / "airflow"), "AIRFLOW__CORE__EXECUTOR": "nonsense"}
    own |= dict.fromkeys(["OSDU_HISTORY", "AIRFLOW__OSDU__HISTORY", "XDG_STATE_HOME"], str(tmp_path / "history"))
    done = subprocess.run([COMMAND, "demo"], env=os.environ | own, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "  opendes:master-data--Well:heron-1\n" in done.stdout
    assert "11 records: 7 created, 4 rejected." in done.stdout
    assert "3 records: 3 created. Files: 1 uploaded" in done.stdout
    assert "3 records: 3 unchanged. Files: 1 already on the platform" in done.stdout
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("page", ["landing.md", "own-dags.md", "deploying.md"])
def test_the_dags_in_the_docs_build(page):
    examples = examples_in(page)
    assert examples
    for example in examples:
        exec(example, names := {})
        assert FINISH in names["dag"].task_ids


def test_the_example_in_the_docs_passes_in_a_project_of_its_own(tmp_path):
    example = examples_in("testing.md")[0]
    (tmp_path / "test_example.py").write_text(example)
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout
    assert len(example.splitlines()) == 10


USES_THE_FIXTURES = """
import osdu_ingest
from osdu_ingest.testing import manifest, well

def test_both_routes(run_operator, osdu_sandbox):
    from osdu_ingest.airflow.operators import OsduCheckReferencesOperator, OsduSaveOperator, OsduValidateOperator

    run_operator.conf = {"manifest": manifest(well("a"))}
    for operator in OsduValidateOperator, OsduCheckReferencesOperator, OsduSaveOperator:
        last = run_operator(operator(task_id=operator.stage.task_id))
    auth = osdu_ingest.AuthSettings(token=osdu_sandbox.token)
    settings = osdu_ingest.PlatformSettings(url=osdu_sandbox.url, partition=osdu_sandbox.partition, auth=auth)
    assert last["run"] and osdu_ingest.ingest(manifest(well("b")), settings=settings).run
"""


def test_the_fixtures_leave_the_users_history_alone(tmp_path):
    (tmp_path / "test_own.py").write_text(USES_THE_FIXTURES)
    names = ["OSDU_HISTORY", "AIRFLOW__OSDU__HISTORY", "AIRFLOW__OSDU__WORK_FOLDER", "XDG_STATE_HOME"]
    environment = os.environ | dict.fromkeys(names, str(tmp_path / "own"))
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, env=environment, capture_output=True)
    assert b"1 passed" in done.stdout, done.stdout
    assert not (tmp_path / "own").exists()
