"""After a cause is mended, clearing the failed tasks finishes the load."""

import pytest
from airflow.providers.common.compat.sdk import AirflowException, AirflowFailException

from osdu_ingest.airflow import operators
from osdu_ingest.airflow.dags import ingest_dag, landing_dag, undo_dag
from osdu_ingest.report.text import render_text
from osdu_ingest.testing import manifest, well, wellbore
from tests.airflow.chains import check, finish, ingest, land, report_of, save, validate_interval
from tests.airflow.deliveries import DAY_1, names, put
from tests.airflow.payloads import CHECK, FINISH, PLAN, SAVE, UNDO, VALIDATE, result, without_run
from tests.support.loading import write_json

PARENT = well("parent")
ORPHAN = wellbore("orphan", PARENT)


def again(run_operator, task):
    run_operator(task)
    return run_operator(finish())


def test_a_reference_that_has_been_loaded_since_no_longer_rejects(run_operator, sandbox):
    assert list(ingest(run_operator, {"manifest": manifest(well("good"), ORPHAN)})["skipped_ids"]) == [CHECK]
    sandbox.put([PARENT])
    last = again(run_operator, save())
    assert (without_run(last["summary"]), last["skipped_ids"]) == ("2 records: 1 created, 1 unchanged.", {})


def test_an_outage_during_the_second_check_does_not_end_the_second_try(run_operator, sandbox):
    ingest(run_operator, {"manifest": manifest(ORPHAN)})
    sandbox.put([PARENT])
    for endpoint in "search", "storage.read":
        sandbox.fail(endpoint, "server-error")
    with pytest.raises(AirflowException, match="answered 50"):
        run_operator(save())
    sandbox.recover()
    assert without_run(again(run_operator, save())["summary"]) == "1 record: 1 created."


def test_a_corrected_file_is_read_again_and_a_removed_one_says_how_to_go_on(run_operator, sandbox, tmp_path):
    path = write_json(tmp_path / "wells.json", manifest(well("a", Name=5), ORPHAN))
    dag = ingest_dag(validate_operator=lambda **given: operators.OsduValidateOperator(inputs=str(path), **given))
    ingest(run_operator, {}, first=lambda: dag.get_task(VALIDATE))
    write_json(path, manifest(well("a"), ORPHAN))
    with pytest.raises(AirflowFailException, match="1 of 2 records rejected"):
        run_operator(dag.get_task(SAVE))
    assert list(sandbox.records()) == [well("a")["id"]]
    path.unlink()
    sandbox.put([PARENT])
    with pytest.raises(AirflowFailException, match=f"cannot be read again.*clear {CHECK} with its downstream"):
        run_operator(dag.get_task(SAVE))
    run_operator(check())
    with pytest.raises(AirflowFailException, match="1 of 2 records rejected"):
        run_operator(dag.get_task(SAVE))
    assert ORPHAN["id"] in sandbox.records()


@pytest.mark.parametrize("upload_files", [False, True])
def test_a_landing_folder_is_read_as_it_is_now(run_operator, root, sandbox, upload_files):
    put(root / DAY_1 / "a.json", well("a", Name=5), ORPHAN)
    (root / DAY_1 / "broken.json").write_text("{")
    assert list(land(run_operator, DAY_1, upload_files=upload_files)["errors"]) == [SAVE]
    put(root / DAY_1 / "a.json", well("a", Name="mended"), ORPHAN)
    put(root / DAY_1 / "b.json", PARENT)
    (root / DAY_1 / "broken.json").unlink()
    last = again(run_operator, landing_dag(upload_files=upload_files).get_task(SAVE))
    assert (without_run(last["summary"]), names(sandbox)["a"]) == ("3 records: 3 created.", "mended")


def test_a_run_that_was_planned_before_an_upgrade_can_be_validated_again(run_operator, root, sandbox):
    put(root / DAY_1 / "a.json", well("a"))
    validate_interval(run_operator, DAY_1)
    (share,) = run_operator.xcom(PLAN)["return_value"]
    older = {key: share[key] for key in ("plan", "index", "count", "files", "period")}
    run_operator(operators.OsduValidateShareOperator(task_id=VALIDATE, share=older), map_index=0)
    run_operator(landing_dag().get_task(CHECK))
    assert without_run(again(run_operator, landing_dag().get_task(SAVE))["summary"]) == "1 record: 1 created."


def test_a_load_that_succeeded_is_not_read_again(run_operator, root, sandbox):
    put(root / DAY_1 / "a.json", well("a"))
    land(run_operator, DAY_1)
    put(root / DAY_1 / "b.json", well("b"))
    assert without_run(again(run_operator, landing_dag().get_task(SAVE))["summary"]) == "1 record: 1 unchanged."


def test_clearing_only_the_save_task_brings_the_report_up_to_date(run_operator, sandbox):
    sandbox.fail("storage.write", "server-error")
    last = ingest(run_operator, {"manifest": manifest(well("a"))})
    assert report_of(last).counts["pending"] == 1
    sandbox.recover()
    run_operator(save())
    assert (report_of(last).status, report_of(last).counts["created"]) == ("complete", 1)


@pytest.mark.parametrize("dag_id", ["fanning", "uploading"])
def test_only_failed_tasks_finish_a_landing_run_after_an_outage_in_validation(airflow, platform, dag_id):
    write_json(airflow.home / "landing" / f"outage-{dag_id}" / "a.json", manifest(well(f"outage-{dag_id}")))
    platform.fail("schema", "server-error")
    try:
        run = airflow.trigger(dag_id, "outage", {"files": [f"outage-{dag_id}"]})
        assert run.wait() == "failed"
    finally:
        platform.recover()
    assert list(result(run.xcom(FINISH, "errors"))) == [f"{VALIDATE}[0]"]
    airflow.call(
        "POST",
        f"/dags/{dag_id}/clearTaskInstances",
        {"dag_run_id": "outage", "dry_run": False, "only_failed": True, "reset_dag_runs": True},
    )
    assert (run.wait(), without_run(run.xcom(FINISH, "summary"))) == ("success", "1 record: 1 created.")


def test_a_dag_that_loads_by_hand_takes_turns_with_the_scheduled_one(airflow, platform, monkeypatch):
    monkeypatch.setattr(platform, "latency", 0.3)
    for dag_id in "fanning", "fanning_by_hand":
        chain = [well(f"{dag_id}-0")]
        for number in range(1, 6):  # each needs its parent's version, so saving takes a while
            chain.append(well(f"{dag_id}-{number}") | {"ancestry": {"parents": [f"{chain[-1]['id']}:"]}})
        write_json(airflow.home / "landing" / f"turn-{dag_id}" / "a.json", manifest(*chain))
    earlier = len(platform.writes)
    runs = [airflow.trigger(each, "turn", {"files": [f"turn-{each}"]}) for each in ("fanning", "fanning_by_hand")]
    assert [run.wait() for run in runs] == ["success", "success"]
    is_by_hand = ["by_hand" in write[0] for write in platform.writes[earlier:]]
    assert is_by_hand in ([False] * 6 + [True] * 6, [True] * 6 + [False] * 6)


@pytest.mark.parametrize(
    ("records", "rest"),
    [
        ([ORPHAN], "There are no other records."),
        ([ORPHAN, ORPHAN], "The other record repeats a rejected record."),
        ([ORPHAN, well("good")], "The other record is on the platform."),
    ],
)
def test_the_failure_says_truly_what_became_of_the_other_records(run_operator, records, rest):
    assert rest in ingest(run_operator, {"manifest": manifest(*records)})["errors"][SAVE]


def test_the_report_gives_airflows_ways_to_repair_and_undo(run_operator):
    text = render_text(report_of(ingest(run_operator, {"manifest": manifest(ORPHAN, well("good"))})))
    assert "trigger the DAG Osdu_ingest_undo" in text and "osdu-ingest undo" not in text


def test_the_report_names_each_run_that_must_be_undone_after_corrections(run_operator, root, sandbox):
    put(root / DAY_1 / "a.json", well("a", Name="first"), well("b", Name=5), ORPHAN)
    first = land(run_operator, DAY_1)
    assert not report_of(first).notes
    put(root / DAY_1 / "a.json", well("a", Name="second"), well("b"), ORPHAN)
    with pytest.raises(AirflowFailException):
        run_operator(landing_dag().get_task(SAVE))
    second = run_operator.xcom(SAVE)["run"]
    put(root / DAY_1 / "b.json", PARENT)
    last = again(run_operator, landing_dag().get_task(SAVE))
    assert f"as {first['run']} and then as {second}." in report_of(last).notes[0]
    for run in last["run"], second, first["run"]:
        run_operator.run_id = f"undo-{run}"
        run_operator(undo_dag().get_task(UNDO), {"run": run})
    assert sandbox.records() == {}
