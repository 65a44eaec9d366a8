"""The operator of the undo DAG."""

import pytest
from airflow.providers.common.compat.sdk import AirflowException, AirflowFailException

from osdu_ingest.airflow.dags import undo_dag
from osdu_ingest.testing import manifest, well
from tests.airflow.chains import ingest, land, report_of
from tests.airflow.deliveries import DAY_1, DAY_2, names, put
from tests.airflow.payloads import UNDO
from tests.support.loading import counts


@pytest.fixture
def undo(run_operator):
    def trigger(**conf):
        run_operator.run_id = "undo"
        return run_operator(undo_dag().get_task(UNDO), conf)

    return trigger


@pytest.fixture
def loaded(run_operator, sandbox):
    sandbox.put([well("a", Name="old")])
    return ingest(run_operator, {"manifest": manifest(well("a", Name="new"), well("b", Name="new"))})["run"]


def test_a_run_is_rehearsed_and_then_taken_back(undo, loaded, sandbox):
    assert counts(report_of(undo(run=loaded, dry_run=True))) == {"deleted": 1, "restored": 1}
    assert names(sandbox) == {"a": "new", "b": "new"}
    last = undo(run=loaded)
    assert (report_of(last).undoes, report_of(last).run, names(sandbox)) == (loaded, last["run"], {"a": "old"})
    undo(run=last["run"])
    assert names(sandbox) == {"a": "new", "b": "new"}


def test_a_skipped_record_fails_the_task_without_a_retry(undo, loaded, sandbox, run_operator):
    sandbox.put([well("a", Name="theirs")])
    with pytest.raises(AirflowFailException, match="left as they are"):
        undo(run=loaded)
    assert [each["id"] for each in run_operator.xcom(UNDO)["skipped_ids"]] == [well("a")["id"]]
    assert (report_of(run_operator.xcom(UNDO)).status, names(sandbox)) == ("rejections", {"a": "theirs"})
    assert len(undo(run=loaded, allow_rejections=True)["skipped_ids"]) == 1


def test_an_outage_is_retried_as_the_same_run(undo, loaded, sandbox, run_operator):
    sandbox.fail("storage.write", "throttle")
    with pytest.raises(AirflowException) as raised:
        undo(run=loaded)
    first = run_operator.xcom(UNDO)["run"]
    assert not isinstance(raised.value, AirflowFailException)
    sandbox.recover()
    assert (undo(run=loaded)["run"], names(sandbox)) == (first, {"a": "old"})


def test_a_wrong_trigger_undoes_nothing(undo, loaded, sandbox, monkeypatch):
    wrong = {"names no run": {"run": " "}, "nonsense": {"run": "nonsense"}, "dry_run": {"run": loaded, "dryRun": True}}
    for message, conf in wrong.items():
        with pytest.raises(AirflowFailException, match=message):
            undo(**conf)
    monkeypatch.setenv("AIRFLOW__OSDU__HISTORY", "off")
    with pytest.raises(AirflowFailException, match="history is off"):
        undo(run=loaded)
    assert names(sandbox) == {"a": "new", "b": "new"}


def test_an_undone_interval_supersedes_nothing_until_it_is_loaded_again(undo, run_operator, root, sandbox):
    put(root / DAY_1 / "x.json", well("a", Name="typo"))
    put(root / DAY_2 / "x.json", well("a", Name="2"))
    land(run_operator, DAY_1)
    undo(run=land(run_operator, DAY_2)["run"])
    put(root / DAY_1 / "x.json", well("a", Name="1"))
    seen = []
    for day in DAY_1, DAY_2, DAY_1:
        land(run_operator, day)
        seen.append(names(sandbox)["a"])
    assert seen == ["1", "2", "2"]
