"""The history that the DAGs keep."""

import pytest
from airflow.providers.common.compat.sdk import AirflowException, AirflowFailException

from osdu_ingest import read_history
from osdu_ingest.airflow import operators
from osdu_ingest.errors import AccessDenied, HistoryError
from osdu_ingest.testing import manifest, well
from tests.airflow.chains import ingest, land, report_of, save
from tests.airflow.deliveries import DAY_1, put
from tests.airflow.payloads import SAVE, VALIDATE

CONF = {"manifest": manifest(well("a"))}


@pytest.fixture
def runs_in(sandbox):
    return lambda place: read_history(url=sandbox.url, partition=sandbox.partition, history=place).runs


def test_all_attempts_on_one_input_are_one_run(run_operator, sandbox, runs_in, tmp_path):
    sandbox.fail("storage.write", "throttle")
    failed = ingest(run_operator, {"execution_context": CONF | {"userId": "ada@example.com"}})
    sandbox.recover()
    last = ingest(run_operator, run_operator.conf)
    (run,) = runs_in(tmp_path / "osdu-work/history")
    assert (run.user, run.origin, run.status) == ("ada@example.com", "DAG test_dag, run test_run", "complete")
    assert {failed["run"], last["run"], run_operator.xcom(SAVE)["run"], report_of(last).run} == {run.id}
    assert last["summary"] == f"1 record: 1 created. Run {run.id}."
    assert ingest(run_operator, {"manifest": manifest(well("b"))})["run"] != run.id


def test_an_intervals_claims_are_no_runs(run_operator, root, runs_in, tmp_path):
    put(root / DAY_1 / "a.json", well("a"))
    land(run_operator, DAY_1)
    (run,) = runs_in(tmp_path / "osdu-work/history")
    assert (run.status, [each.name for each in run.inputs]) == ("complete", [f"{DAY_1}/a.json"])


def test_the_setting_moves_the_history_and_a_trigger_does_not(run_operator, runs_in, tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW__OSDU__HISTORY", str(tmp_path / "shared"))
    last = ingest(run_operator, CONF | {"history": str(tmp_path / "named")})
    assert [run.id for run in runs_in(tmp_path / "shared")] == [last["run"]]
    assert not (tmp_path / "named").exists() and not (tmp_path / "osdu-work/history").exists()


def test_the_history_can_be_turned_off(run_operator, tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW__OSDU__HISTORY", "Off")
    last = ingest(run_operator, CONF)
    assert (last["summary"], "run" in last) == ("1 record: 1 created.", False)
    assert not (tmp_path / "osdu-work/history").exists()


def test_a_relative_place_is_refused(run_operator, sandbox, monkeypatch):
    monkeypatch.setenv("AIRFLOW__OSDU__HISTORY", "on")
    assert "must be an absolute path, a URL or off" in ingest(run_operator, CONF)["summary"]
    assert sandbox.records() == {}


def test_nothing_is_written_while_the_history_is_out_of_reach(run_operator, sandbox, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("AIRFLOW__OSDU__HISTORY", str(tmp_path / "file"))
    assert "the setting [osdu] history" in ingest(run_operator, CONF)["summary"]
    assert sandbox.records() == {}
    with pytest.raises((AirflowException, AirflowFailException)):
        run_operator(save())


@pytest.mark.parametrize(("error", "is_retried"), [(AccessDenied("No role."), False), (HistoryError("Gone."), True)])
def test_what_an_override_of_sources_raises(run_operator, error, is_retried):
    class Failing(operators.OsduValidateOperator):
        def sources(self, run, platform):
            raise error

    with pytest.raises((AirflowException, AirflowFailException)) as raised:
        run_operator(Failing(task_id=VALIDATE))
    assert isinstance(raised.value, AirflowFailException) != is_retried
    assert run_operator.xcom(VALIDATE)["errors"] == str(error)
