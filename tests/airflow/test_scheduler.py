"""The DAGs under a real scheduler, triggered over REST as the Workflow service does it."""

import ast
import gzip
import json
import shutil
import sqlite3
from contextlib import closing

import psutil
import pytest

from harness.deployment import wait_for
from osdu_ingest.testing import manifest, well, wellbore, work_product
from tests.airflow.payloads import (
    CALLER_TOKEN,
    CHECK,
    FINISH,
    PLAN,
    SAVE,
    START,
    TASKS,
    VALIDATE,
    result,
    without_run,
    workflow_conf,
)
from tests.support.loading import write_json

INLINE, BY_REFERENCE = "Osdu_ingest", "Osdu_ingest_by_reference"


@pytest.fixture(scope="module")
def runs(airflow, platform):
    """Four runs side by side, named by their route and by whether one of their records is bad."""
    started = {}
    for dag_id, route in (INLINE, "inline"), (BY_REFERENCE, "reference"):
        for run_id, bad in (f"{route}-sound", []), (f"{route}-bad", [well(f"{route}-wrong", Name=5)]):
            parent = well(run_id, Name="{{ left as text }}")
            content = manifest(parent, wellbore(run_id, parent), *bad)
            value = content if dag_id == INLINE else platform.add_dataset(json.dumps(content).encode())
            started[run_id] = airflow.trigger(dag_id, run_id, workflow_conf(platform, dag_id, run_id, value))
    for run in started.values():
        run.wait()
    return started


def text_of(path):
    content = path.read_bytes()
    return (gzip.decompress(content) if path.suffix == ".gz" else content).decode(errors="replace")


def ids_of(run_id):
    return [f"opendes:master-data--Well:{run_id}", f"opendes:master-data--Wellbore:{run_id}"]


@pytest.mark.parametrize("run_id", ["inline-sound", "reference-sound"])
def test_a_sound_manifest_is_stored_and_the_run_finishes(runs, platform, run_id):
    run = runs[run_id]
    assert (run.wait(), platform.workflow_status(run.dag_id, run_id)) == ("success", "finished")
    assert platform.records()[ids_of(run_id)[0]]["data"]["Name"] == "{{ left as text }}"
    assert {each["task_id"] for each in run.instances()} == set(TASKS)
    assert run.xcom(SAVE, "record_ids") == ids_of(run_id)
    assert result(run.xcom(FINISH, "saved_record_ids")) == {SAVE: ids_of(run_id)}
    assert without_run(run.xcom(FINISH, "summary")) == "2 records: 2 created."
    assert max(run.instances(), key=lambda each: each["end_date"])["task_id"] == FINISH  # what latestInfo returns


@pytest.mark.parametrize("route", ["inline", "reference"])
def test_one_bad_record_fails_the_run_and_its_status_after_the_rest_is_stored(runs, platform, route):
    run = runs[f"{route}-bad"]
    assert (run.wait(), platform.workflow_status(run.dag_id, run.run_id)) == ("failed", "failed")
    assert set(ids_of(run.run_id)) <= set(platform.records())
    assert {each["try_number"] for each in run.instances()} == {1}
    (skipped,) = result(run.xcom(FINISH, "skipped_ids"))[VALIDATE]
    assert skipped["id"] == f"opendes:master-data--Well:{route}-wrong"
    cause = "1 of 3 records rejected. The other 2 records are on the platform. The report has the causes."
    assert result(run.xcom(FINISH, "errors")) == {SAVE: cause}
    assert "/data/Name" in run.log(FINISH)


def test_the_results_are_text_in_airflows_api_as_latest_info_needs(runs, airflow):
    run = runs["inline-bad"]
    entries = f"{run.path}/taskInstances/{FINISH}/xcomEntries"
    for key, task in ("saved_record_ids", SAVE), ("skipped_ids", VALIDATE), ("errors", SAVE):
        assert list(ast.literal_eval(airflow.call("GET", f"{entries}/{key}")["value"])) == [task]


def test_loading_by_reference_leaves_no_dataset_behind(runs, platform):
    written = [record_id for write in platform.writes for record_id in write]
    assert ids_of("reference-sound")[0] in written
    assert not [record_id for record_id in written if "dataset--" in record_id]


def test_the_figures_reach_airflows_metrics(runs, statsd):
    lines = statsd[1]
    wait_for(lambda: "airflow.osdu_ingest.records.rejected:1|c" in lines, "the metrics")
    names = {line.partition(":")[0].removeprefix("airflow.osdu_ingest.") for line in lines}
    assert {"records.created", "stage.check_references", "storage.calls", "storage.p95_seconds"} <= names


def test_no_secret_reaches_a_log_xcom_report_or_work_file(runs, airflow, platform):
    signatures = [url.rpartition("=")[2] for url in platform.signed_urls]
    secrets = [CALLER_TOKEN, platform.client_secret, *platform.issued_tokens, *signatures]
    assert signatures and platform.issued_tokens
    files = [path for top in ("logs", "osdu-ingest") for path in (airflow.home / top).rglob("*") if path.is_file()]
    assert {".log", ".html", ".jsonl", ".json"} <= {path.suffix for path in files}
    texts = {path: text_of(path) for path in files}
    assert any(path.suffix == ".gz" for path in texts)  # the history
    with closing(sqlite3.connect(airflow.home / "airflow.db")) as database:
        tables = [name for (name,) in database.execute("select name from sqlite_master where type = 'table'")]
        for table in tables:
            if "xcom" in table or "rendered" in table:
                texts[table] = str(database.execute(f"select * from {table}").fetchall())
    assert any("saved_record_ids" in text for place, text in texts.items() if isinstance(place, str))
    assert [place for place, text in texts.items() if any(secret in text for secret in secrets)] == []


def test_clearing_any_one_task_changes_nothing(airflow, platform):
    manifests = [manifest(*work_product("first")), manifest(*work_product("second"))]
    run = airflow.trigger(INLINE, "cleared", workflow_conf(platform, INLINE, "cleared", manifests))
    assert run.wait() == "success"
    stored, writes = platform.records(), platform.writes
    assert len(run.xcom(SAVE, "record_ids")) == 6
    for task_id in TASKS:
        run.clear(task_id)
        assert (run.wait(), run.task(task_id)["try_number"]) == ("success", 2)
    assert (platform.records(), platform.writes) == (stored, writes)
    assert platform.workflow_status(INLINE, "cleared") == "finished"
    assert "The Workflow run is already finished" in run.log(START)  # the library's log is the task's


def test_a_killed_task_is_retried_and_rewrites_nothing(airflow, platform, monkeypatch):
    chain = [well("killed-0")]
    for number in range(1, 8):  # each needs its parent's version, so they are written one after another
        chain.append(well(f"killed-{number}") | {"ancestry": {"parents": [f"{chain[-1]['id']}:"]}})
    monkeypatch.setattr(platform, "latency", 0.8)
    run = airflow.trigger("retrying", "killed", workflow_conf(platform, "retrying", "killed", manifest(*chain)))
    wait_for(lambda: platform.versions(chain[0]["id"]), "the first write")
    ours = {process.pid: process for process in psutil.Process().children(recursive=True)}
    ours[run.task(SAVE)["pid"]].kill()
    assert not platform.versions(chain[-1]["id"])
    monkeypatch.setattr(platform, "latency", 0)
    assert (run.wait(), platform.workflow_status("retrying", "killed")) == ("success", "finished")
    assert [len(platform.versions(each["id"])) for each in chain] == [1] * 8
    assert (run.task(CHECK)["try_number"], run.task(SAVE)["try_number"]) == (1, 2)


def test_an_outage_is_retried_and_then_fails_the_run_and_its_status(airflow, platform):
    platform.fail("schema", "server-error")
    try:
        run = airflow.trigger("retrying", "outage", workflow_conf(platform, "retrying", "outage", manifest(well("o"))))
        assert (run.wait(), platform.workflow_status("retrying", "outage")) == ("failed", "failed")
    finally:
        platform.recover()
    assert (run.task(VALIDATE)["try_number"], run.task(SAVE)["state"]) == (2, "upstream_failed")
    assert "Schema answered" in result(run.xcom(FINISH, "errors"))[VALIDATE]
    assert run.report()["counts"]["pending"] == 1


def test_files_fan_out_as_one_load_and_a_cleared_run_forgets_its_old_shares(airflow, platform):
    folder, parent = airflow.home / "landing" / "bulk", well("fan")
    for name, record in {"a": wellbore("fan", parent), "b": parent, "c": well("fan-gone")}.items():
        write_json(folder / f"{name}.json", manifest(record))
    calls = platform.count("workflow")
    run = airflow.trigger("fanning", "manual:+1", {"files": ["bulk"]})
    assert run.wait() == "success"
    assert sorted(each["map_index"] for each in run.instances() if each["task_id"] == VALIDATE) == [0, 1, 2]
    assert without_run(run.xcom(FINISH, "summary")) == "3 records: 3 created."
    shutil.rmtree(folder)
    write_json(folder / "d.json", manifest(well("fan-new")))
    run.clear(PLAN, VALIDATE, CHECK, SAVE, FINISH)
    assert run.wait() == "success"
    assert run.report()["ids"] == {"created": ["opendes:master-data--Well:fan-new"]}
    assert platform.count("workflow") == calls


def test_a_reprocessed_interval_that_has_become_empty_succeeds_without_its_old_report(airflow):
    landed = write_json(airflow.home / "landing" / "2025-06-01" / "a.json", manifest(well("withdrawn")))
    interval = {"data_interval_start": "2025-06-01T00:00:00Z", "data_interval_end": "2025-06-02T00:00:00Z"}
    run = airflow.trigger("fanning", "emptied", {}, logical_date=interval["data_interval_start"], **interval)
    assert (run.wait(), without_run(run.xcom(FINISH, "summary"))) == ("success", "1 record: 1 created.")
    landed.unlink()
    run.clear(PLAN, VALIDATE, CHECK, SAVE, FINISH)
    assert (run.wait(), run.xcom(FINISH, "summary")) == (
        "success",
        "Nothing was loaded, since no file has landed in 2025-06-01.",
    )
    with pytest.raises(FileNotFoundError):
        run.report()
