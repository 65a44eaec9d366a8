"""Each operator of the Workflow DAGs, with no scheduler or database."""

import json
import shutil
import threading
from pathlib import Path

import pytest
from airflow.providers.common.compat.sdk import AirflowException, AirflowFailException

from harness.deployment import wait_for
from osdu_ingest.airflow.operators import OsduValidateDatasetOperator
from osdu_ingest.testing import manifest, well, wellbore, work_product
from tests.airflow.chains import check, finish, ingest, report_of, save, start, validate
from tests.airflow.payloads import CHECK, FINISH, SAVE, VALIDATE, result, without_run, workflow_conf
from tests.support.loading import counts

GOOD, BAD, ORPHAN = well("good"), well("bad", Name=5), wellbore("orphan", well("absent"))


@pytest.fixture
def triggered(sandbox):
    return lambda content, **context: workflow_conf(sandbox, "Osdu_ingest", "r1", content, **context)


@pytest.fixture
def status(sandbox):
    return lambda: sandbox.workflow_status("Osdu_ingest", "r1")


def by_reference():
    return OsduValidateDatasetOperator(task_id=VALIDATE)


def ids(skipped):
    return [each["id"] for each in skipped]


def fails_for_a_retry(run_operator, operator, match, **arguments):
    with pytest.raises(AirflowException, match=match) as raised:
        run_operator(operator, **arguments)
    assert not isinstance(raised.value, AirflowFailException)


def test_start_reports_running(run_operator, triggered, status):
    run_operator(start(), triggered(manifest(GOOD)))
    assert status() == "running"


def test_validate_lists_what_it_skips(run_operator, triggered):
    assert run_operator(validate(), triggered(manifest(GOOD, BAD)))["skipped_ids"] == [
        {"id": BAD["id"], "kind": BAD["kind"], "reason": "/data/Name: 5 is not of type string."}
    ]


def test_validate_by_reference_reads_each_dataset(run_operator, triggered, sandbox):
    datasets = [sandbox.add_dataset(json.dumps(manifest(each)).encode()) for each in (GOOD, BAD)]
    absent = "opendes:dataset--File.Generic:absent"
    assert ids(run_operator(by_reference(), triggered([*datasets, absent]))["skipped_ids"]) == [absent, BAD["id"]]


def test_check_lists_only_its_own_rejections(run_operator, triggered):
    run_operator(validate(), triggered(manifest(GOOD, BAD, ORPHAN)))
    assert ids(run_operator(check())["skipped_ids"]) == [ORPHAN["id"]]


def test_save_stores_the_rest_and_then_fails_without_a_retry(run_operator, triggered, sandbox):
    refused = well("refused")
    sandbox.refuse_ids = {refused["id"]}
    run_operator(validate(), triggered(manifest(GOOD, BAD, refused)))
    run_operator(check())
    with pytest.raises(AirflowFailException, match=r"2 of 3 records rejected\. The other record is on the platform"):
        run_operator(save())
    xcom = run_operator.xcom(SAVE)
    assert (xcom["record_ids"], ids(xcom["skipped_ids"])) == ([GOOD["id"]], [refused["id"]])
    assert list(sandbox.records()) == [GOOD["id"]]


def test_finish_gathers_the_run(run_operator, triggered, status):
    last = ingest(run_operator, triggered(manifest(GOOD, BAD, ORPHAN)))
    assert (status(), run_operator.tasks[FINISH, -1].state) == ("failed", "failed")
    assert last["saved_record_ids"] == {SAVE: [GOOD["id"]]}
    assert {task: ids(each) for task, each in last["skipped_ids"].items()} == {
        VALIDATE: [BAD["id"]],
        CHECK: [ORPHAN["id"]],
    }
    assert last["summary"].startswith("3 records: 1 created, 2 rejected.")
    folder = Path(last["report"]).parent
    assert sorted(path.name for path in folder.iterdir()) == ["rejected.json", "report.html", "report.json"]
    assert json.loads((folder / "rejected.json").read_text())["MasterData"] == [BAD, ORPHAN]


def test_a_run_triggered_by_hand_never_calls_workflow(run_operator, sandbox):
    assert ingest(run_operator, {"manifest": manifest(GOOD)})["errors"] == {}
    assert (list(sandbox.records()), sandbox.count("workflow")) == ([GOOD["id"]], 0)


def test_the_callers_user_and_correlation_id_are_passed_on(run_operator, triggered, sandbox):
    ingest(run_operator, triggered(manifest(GOOD)))
    headers = {call.endpoint: {k.lower(): v for k, v in call.headers.items()} for call in sandbox.calls}
    assert headers["storage.write"]["on-behalf-of"] == "ada@example.com"
    assert "on-behalf-of" not in headers["workflow"]
    assert {each["correlation-id"] for each in headers.values()} == {"correlation-r1"}


@pytest.mark.parametrize(
    ("environment", "context", "expected"),
    [
        ({"AIRFLOW_VAR_CORE__INGESTION__RAISE_ON_ANY_ERROR": "false"}, {}, "failed"),
        ({"AIRFLOW__OSDU__ALLOW_REJECTIONS": "True"}, {}, "finished"),
        ({}, {"allow_rejections": True}, "finished"),
    ],
)
def test_only_our_own_setting_lets_a_run_with_rejections_finish(
    run_operator, triggered, status, monkeypatch, environment, context, expected
):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert ids(ingest(run_operator, triggered(manifest(GOOD, BAD), **context))["skipped_ids"][VALIDATE]) == [BAD["id"]]
    assert status() == expected


@pytest.mark.parametrize(
    ("content", "context", "first", "message"),
    [
        (None, {}, validate, "has no manifest"),
        ("opendes:dataset--File.Generic:1", {}, validate, "Osdu_ingest_by_reference takes"),
        (manifest(GOOD), {}, by_reference, "must be a dataset id"),
        (manifest(GOOD), {"on_conflict": "newest"}, validate, "execution_context.on_conflict"),
        (manifest(GOOD), {"dryRun": True}, validate, "write dry_run, not dryRun"),
        (manifest(GOOD), {"userId": "a\nb"}, validate, "userId"),
        (manifest(GOOD), {"files": ["a.json"]}, validate, "Osdu_ingest_landing_by_hand loads files"),
        ({"hello": 1}, {"allow_rejections": True}, validate, "No input was readable"),
        (7, {}, validate, "No input was readable"),
    ],
)
def test_a_wrong_trigger_is_explained_and_workflow_is_told(
    run_operator, triggered, status, sandbox, content, context, first, message
):
    assert message in ingest(run_operator, triggered(content, **context), first)["summary"]
    assert (status(), sandbox.records()) == ("failed", {})


def test_a_dry_run_predicts_and_claims_no_saved_id(run_operator, triggered, sandbox):
    last = ingest(run_operator, triggered(manifest(GOOD), dry_run=True))
    assert last["summary"] == "Dry run, nothing written. 1 record: 1 created."
    assert (last["saved_record_ids"], run_operator.xcom(SAVE)["record_ids"], sandbox.writes) == ({}, [], [])


def test_the_forms_fields_stamp_and_keep_the_resolved_manifest(run_operator, sandbox):
    bare = well(None, Name="{{NAME}}") | {"acl": {}, "legal": {}}
    form = {
        "manifest": manifest(bare),
        "owners": ["data.a@opendes.example.com"],
        "viewers": ["data.b@opendes.example.com"],
        "legal_tags": ["opendes-tag"],
        "countries": ["GB"],
        "variables": {"NAME": "Tern"},
        "from_partition": None,
        "strict": False,
        "on_drift": "merge",
        "on_edit": "reject",
        "partition": "",
        "write_resolved": True,
    }
    last = ingest(run_operator, form)
    (stored,) = sandbox.records().values()
    assert (stored["acl"]["owners"], stored["data"]["Name"]) == (form["owners"], "Tern")
    assert (
        json.loads(Path(last["report"]).with_name("resolved.json").read_text())["MasterData"][0]["id"] == stored["id"]
    )


def test_the_incumbents_whitelist_leaves_a_reference_unchecked(run_operator, monkeypatch):
    lines = 'never(?P<value>seen)\n\n"WellID":\\s*"(?P<value>[^"]+)"\n'
    monkeypatch.setenv("AIRFLOW_VAR_CORE__CONFIG__REFERENCE_PATTERNS_WHITELIST", lines)
    assert without_run(ingest(run_operator, {"manifest": manifest(ORPHAN)})["summary"]) == "1 record: 1 created."


def test_lists_are_capped_with_a_pointer_to_the_report(run_operator, monkeypatch):
    monkeypatch.setenv("AIRFLOW__OSDU__XCOM_IDS", "20")
    records = [well(f"w{n}") for n in range(25)] + [well(f"b{n}", Name=5) for n in range(5)]
    last = ingest(run_operator, {"manifest": manifest(*records)})
    assert (len(last["saved_record_ids"][SAVE]), len(last["skipped_ids"][VALIDATE])) == (20, 2)
    assert last["omitted"] == {"record_ids": 5, "skipped_ids": 3, "report": last["report"]}
    assert run_operator.xcom(SAVE)["omitted"] == {"record_ids": 5, "report": last["report"]}
    assert len(report_of(last).ids["created"]) == 25


@pytest.mark.parametrize(("endpoint", "position"), [("schema", 0), ("storage.read", 1), ("storage.write", 2)])
def test_each_stage_is_retried_alone_after_an_outage(run_operator, triggered, sandbox, status, endpoint, position):
    run_operator.conf = triggered(manifest(*work_product("log"), ORPHAN))
    run_operator.conf["execution_context"]["allow_rejections"] = True
    for number, stage in enumerate([validate, check, save]):
        if number == position:
            sandbox.fail(endpoint, "server-error")
            fails_for_a_retry(run_operator, stage(), "answered 50")
            assert run_operator.xcom(stage().task_id)["skipped_ids"] == []
            sandbox.recover()
        run_operator(stage())
    assert (without_run(run_operator(finish())["summary"]), status()) == (
        "4 records: 3 created, 1 rejected.",
        "finished",
    )


def test_a_stopped_save_stops_writing_and_can_be_retried(run_operator, sandbox):
    chain = [well("w0")]
    for number in range(1, 20):
        chain.append(well(f"w{number}") | {"ancestry": {"parents": [f"{chain[-1]['id']}:"]}})
    run_operator(validate(), {"manifest": manifest(*chain)})
    run_operator(check())
    sandbox.latency, operator = 0.3, save()
    threading.Thread(target=lambda: (wait_for(lambda: sandbox.writes, "a write"), operator.on_kill())).start()
    fails_for_a_retry(run_operator, operator, "stopped")
    assert len(sandbox.records()) < len(chain)
    sandbox.latency = 0
    assert len(run_operator(save())["record_ids"]) == len(chain)
    assert {len(sandbox.versions(each["id"])) for each in chain} == {1}


def test_a_later_stage_never_takes_the_files_of_other_input(run_operator, sandbox):
    ingest(run_operator, {"manifest": manifest(GOOD, BAD)})
    run_operator(validate(), {"manifest": manifest(well("other"))})
    with pytest.raises(AirflowFailException, match="run the earlier tasks again"):
        run_operator(save())
    run_operator(check())
    assert run_operator(save())["record_ids"] == [well("other")["id"]]
    last = run_operator(finish())
    assert counts(report_of(last)) == {"created": 1}
    assert not Path(last["report"]).with_name("rejected.json").exists()


def test_a_run_that_never_got_to_validate_does_not_show_an_earlier_attempts_report(run_operator, triggered, sandbox):
    report = Path(ingest(run_operator, conf := triggered(manifest(GOOD)))["report"])
    sandbox.fail("workflow", "server-error", times=1)
    last = ingest(run_operator, conf)
    assert last["summary"].startswith("Nothing was loaded. ") and not report.exists()


def test_a_save_that_was_only_marked_successful_does_not_finish_the_run(run_operator, triggered, status):
    run_operator(validate(), triggered(manifest(GOOD)))
    run_operator(check())
    run_operator.set_state(SAVE, "success")
    with pytest.raises(AirflowFailException, match="not known to be stored"):
        run_operator(finish())
    assert status() == "failed"


def test_a_worker_that_cannot_see_the_work_folder_says_so(run_operator, triggered, status, tmp_path):
    run_operator(validate(), triggered(manifest(GOOD)))
    shutil.rmtree(tmp_path / "osdu-work")
    for operator in check(), finish():
        with pytest.raises(AirflowFailException, match="one shared work folder"):
            run_operator(operator)
    assert status() == "failed"


def test_sending_the_final_status_is_safe_to_retry(run_operator, triggered, sandbox, status):
    for operator in validate(), check(), save():
        run_operator(operator, run_operator.conf or triggered(manifest(GOOD)))
    sandbox.fail("workflow", "lost-reply", times=1)
    fails_for_a_retry(run_operator, finish(), "Workflow")
    assert (result(run_operator(finish())["errors"]), status()) == ({}, "finished")


def test_a_report_that_cannot_be_written_fails_the_status_only_on_the_last_try(
    run_operator, triggered, status, tmp_path
):
    for operator in start(), validate(), check(), save():
        run_operator(operator, run_operator.conf or triggered(manifest(GOOD)))
    (tmp_path / "osdu-work" / "reports").touch()
    for retries_left, expected in (1, "running"), (0, "failed"):
        with pytest.raises(OSError):
            run_operator(finish(), retries_left=retries_left)
        assert status() == expected


def test_the_default_work_folder_is_private_and_in_the_airflow_home(run_operator, monkeypatch, tmp_path):
    monkeypatch.delenv("AIRFLOW__OSDU__WORK_FOLDER")
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    run_operator.run_id = "../../../escape"
    ingest(run_operator, {"manifest": manifest(GOOD)})
    assert [path.name for path in tmp_path.iterdir()] == ["osdu-ingest"]
    assert {path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")} == {0}


@pytest.mark.parametrize(("service", "task"), [("workflow", start), ("schema", validate)])
def test_a_missing_role_fails_without_a_retry(run_operator, triggered, sandbox, service, task):
    sandbox.missing_roles = {service}
    with pytest.raises(AirflowFailException, match=f"the role service.{service}.* in the partition opendes"):
        run_operator(task(), triggered(manifest(GOOD)))


def test_the_summary_says_what_the_load_did_without(run_operator, triggered, sandbox):
    sandbox.missing_roles = {"legal"}
    assert "Legal tags were left for Storage" in ingest(run_operator, triggered(manifest(GOOD)))["summary"]


def test_a_run_triggered_by_hand_keeps_its_results_as_objects(run_operator):
    ingest(run_operator, {"manifest": manifest(GOOD)})
    assert run_operator.xcom(FINISH)["saved_record_ids"] == {SAVE: [GOOD["id"]]}
