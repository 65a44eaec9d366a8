"""The work folder, the history, sources and reports in Azure's blob storage."""

import json
import time

import pytest
from azure.storage.blob import ContainerClient

from osdu_ingest import ingest, read_history, undo
from osdu_ingest.airflow.config import Config
from osdu_ingest.common.locations import entries_of, locate, open_locally
from osdu_ingest.state.run_folders import RunFolders
from osdu_ingest.testing import well, wellbore
from tests.airflow.chains import land
from tests.airflow.deliveries import DAY_1, DAY_2, DAY_3, put
from tests.airflow.payloads import without_run
from tests.support.loading import cli, counts, settings_for, write_json


@pytest.fixture
def sandbox(osdu_sandbox):
    """The one that operators are connected to. It needs no store."""
    return osdu_sandbox


@pytest.fixture(params=["abfs://{}", "abfss://{}@osdu.dfs.core.windows.net"])
def root(request, abfs):
    """The connection string decides which server is called, whatever host the URL names."""
    return request.param.format(abfs.removeprefix("abfs://"))


def test_the_landing_dag_keeps_everything_there(run_operator, sandbox, root, monkeypatch):
    monkeypatch.delenv("AIRFLOW__OSDU__HISTORY", raising=False)
    monkeypatch.setenv("AIRFLOW__OSDU__LANDING_ROOT", f"{root}/landing")
    monkeypatch.setenv("AIRFLOW__OSDU__WORK_FOLDER", f"{root}/work")
    landing = locate(f"{root}/landing")
    put(landing / DAY_1 / "deep" / "a.json", wellbore("a", well("a")), well("bad", Name=5))
    put(landing / DAY_1 / "b.json", well("a", Name="1"))
    put(landing / DAY_2 / "a.json", well("a", Name="2"))
    assert without_run(land(run_operator, DAY_2)["summary"]) == "1 record: 1 created."
    assert land(run_operator, DAY_1, bytes_per_share=1)["summary"].startswith(
        "3 records: 1 created, 1 rejected, 1 superseded."
    )
    report = json.loads((Config.read().folders.reports("test_dag", f"run-{DAY_1}") / "report.json").read_bytes())
    assert report["rejected"][0]["source"] == f"{DAY_1}/deep/a.json#/MasterData/1"
    assert land(run_operator, DAY_3)["summary"] == f"Nothing was loaded, since no file has landed in {DAY_3}."
    assert len(read_history(settings=settings_for(sandbox), history=f"{root}/work/history").runs) == 2


def test_old_work_files_expire(root, monkeypatch):
    folders = RunFolders(locate(f"{root}/work"))
    run = folders.work("dag", "run")
    (run / "part.json").write_bytes(b"{}")
    folders.expire(days=7)
    assert [path.name for path in entries_of(run)] == ["part.json"]
    in_a_month = time.time() + 30 * 86400
    monkeypatch.setattr("osdu_ingest.state.run_folders.time", type("Clock", (), {"time": lambda: in_a_month}))
    folders.expire(days=7)
    assert entries_of(run) == []


def test_a_run_in_one_process_is_undone_in_another(sandbox, root, tmp_path):
    history = f"{root}/history"
    given = {"settings": settings_for(sandbox), "history": history}
    wells = [well(f"w{number}") for number in range(6000)]  # enough for the history to save an index
    assert counts(ingest(wells, **given)) == {"created": 6000}
    assert counts(ingest(wells, **given)) == {"unchanged": 6000}
    assert "index.zip" in {path.name for path in locate(history).rglob("*")}
    changes = write_json(tmp_path / "changes.json", [well("w1", Name="Changed"), well("new")])
    result = cli(sandbox, "run", changes, "--history", history, "--report", f"{root}/report.json")
    assert result.returncode == 0, result.stderr
    run = json.loads(locate(f"{root}/report.json").read_bytes())["run"]
    assert undo(run, **given).exit_code == 0
    assert counts(ingest(wells[1], well("new"), **given)) == {"unchanged": 1, "created": 1}


def test_a_file_that_another_worker_replaces_is_read_whole(abfs, azurite):
    folder = locate(f"{abfs}/work")
    (folder / "state.json").write_bytes(b"short")
    (listed,) = entries_of(folder)
    other = ContainerClient.from_connection_string(azurite, abfs.removeprefix("abfs://"))
    other.upload_blob("work/state.json", b"much longer than before", overwrite=True)
    other.upload_blob("work/new.json", b"new")
    with open_locally(listed) as file:
        assert file.read() == b"much longer than before"
    assert (folder / "new.json").exists()


def test_a_container_that_does_not_exist_stops_the_load_before_any_write(sandbox, abfs):
    report = ingest(well("a"), settings=settings_for(sandbox), history=f"{abfs}-absent/history")
    assert "history" in report.outage
    assert counts(ingest(well("a"), settings=settings_for(sandbox))) == {"created": 1}
