"""The operators in DAGs of the user's own."""

import json
from functools import partial

import pytest

from osdu_ingest.airflow.dags import ingest_dag
from osdu_ingest.airflow.operators import OsduSaveOperator, OsduValidateOperator
from osdu_ingest.testing import manifest, well, work_product
from tests.airflow.chains import ingest, report_of
from tests.airflow.payloads import VALIDATE
from tests.support.loading import counts, write_json


@pytest.mark.parametrize("shape", ["manifest", "records", "text", "path", "mixed", "generator"])
def test_overriding_sources_takes_what_the_api_takes(run_operator, tmp_path, shape):
    records = work_product("a")
    path = write_json(tmp_path / "in" / "a.json", records)
    given = {
        "manifest": manifest(*records),
        "records": records,
        "text": str(path.parent),
        "path": path,
        "mixed": [path, manifest()],
        "generator": path.parent.glob("*.json"),
    }[shape]

    class FromElsewhere(OsduValidateOperator):
        def sources(self, run, platform):
            return given

    dag = ingest_dag("own", validate_operator=FromElsewhere)
    assert type(dag.get_task(VALIDATE)) is FromElsewhere
    ingest(run_operator, {}, first=partial(FromElsewhere, task_id=VALIDATE))
    assert counts(report_of(run_operator.xcom("update_status_finished_task"))) == {"created": 3}


def test_the_later_stages_take_the_partition_and_options_that_validation_had(run_operator, osdu_sandbox, tmp_path):
    osdu_sandbox.partition = "other"
    copies = json.dumps([well("a"), well("a", Name="Last")]).replace('"opendes:', '"{{NAMESPACE}}:')
    (tmp_path / "in.json").write_text(copies)
    arguments = {"inputs": str(tmp_path / "in.json"), "partition": "other", "options": {"on_conflict": "last"}}
    first = partial(OsduValidateOperator, task_id=VALIDATE, **arguments)
    ingest(run_operator, {"dry_run": True}, first=first)
    assert osdu_sandbox.records() == {}
    ingest(run_operator, {}, first=first)
    assert [each["data"]["Name"] for each in osdu_sandbox.records().values()] == ["Last"]


def test_airflow_renders_the_arguments_but_not_the_files(airflow, platform):
    write_json(airflow.home / "templated.json", well("templated", Name="{{ run_id }} of {{RUN}}"))
    run = airflow.trigger("templated", "run-1", {"folder": str(airflow.home)})
    assert run.wait() == "success"
    assert platform.records()[well("templated")["id"]]["data"]["Name"] == "{{ run_id }} of run-1"


@pytest.mark.parametrize(("pool", "concurrency"), [(None, 64), ("osdu_storage", 8)])
def test_a_task_in_a_pool_keeps_to_eight_writes(run_operator, pool, concurrency):
    class Connecting(OsduSaveOperator):
        def carry_out(self, run):
            return self.connect(run).settings.concurrency

    assert run_operator(Connecting(task_id="save", pool=pool)) == {"return_value": concurrency}
