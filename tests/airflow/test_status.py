"""The tab's words for states in which a real scheduler is hard to hold."""

from datetime import UTC, datetime, timedelta

import pytest

from osdu_ingest.airflow.progress import CAUSE
from osdu_ingest.airflow.web.own_report import report_folder
from osdu_ingest.airflow.web.run_facts import RunFacts, Task
from osdu_ingest.airflow.web.status import status_of
from tests.airflow.payloads import FINISH, SAVE

REPORTED = {"report": "somewhere/report.json", "summary": "1 record: 1 created."}


@pytest.fixture(autouse=True)
def earlier_report(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW__OSDU__WORK_FOLDER", str(tmp_path))
    report_folder("dag", "run").mkdir(parents=True)
    (report_folder("dag", "run") / "report.html").touch()


def task(task_id, state, minute=0, **xcom):
    moment = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=minute)
    return Task(task_id, -1, state, moment, moment, xcom, dict.fromkeys(xcom, moment))


def status(state, *tasks, cleared=False, paused=False, others=0):
    return status_of("dag", "run", RunFacts(state, cleared, paused, others, list(tasks)))


def test_a_queued_run_says_what_it_waits_for():
    assert "busy with 1 other run" in status("queued", task(SAVE, None), others=1).notes[0]
    assert "has not started this run yet" in status("queued", task(SAVE, None)).notes[0]


def test_a_dag_that_is_paused_midway_holds_up_the_next_step():
    assert "no further step will start" in status("running", task(SAVE, "running"), paused=True).notes[0]
    assert status("running", task(SAVE, "up_for_retry"), paused=True).headline == "Waiting, because the DAG is paused"


def test_a_cleared_run_hides_its_earlier_report_while_it_runs_again():
    shown = status("running", task(SAVE, "running", 5), task(FINISH, "success", **REPORTED), cleared=True)
    assert (shown.headline, shown.report) == ("Running again: Compare and save", None)


def test_a_report_that_the_save_task_wrote_when_cleared_alone_is_the_present_one():
    finish = task(FINISH, "failed", errors={SAVE: "Storage answered 503."}, **REPORTED)
    shown = status("failed", task(SAVE, "success", 5, report="somewhere"), finish, cleared=True)
    assert (shown.report.author.task_id, shown.notes) == (SAVE, [])
    assert "because of an earlier attempt of another step" in shown.steps[1].cause


def test_the_save_tasks_report_is_not_shown_while_the_last_task_is_about_to_replace_it():
    assert status("running", task(SAVE, "success", report="somewhere"), task(FINISH, "queued")).report is None
    assert status("running", task(FINISH, "success", **REPORTED), task("notify", "queued")).report


def test_a_successor_that_ends_without_a_report_never_gets_the_earlier_one():
    assert status("success", task(FINISH, "success", summary="Nothing was loaded.")).report is None
    assert status("failed", task(SAVE, "failed", errors="Wrong."), task(FINISH, "failed")).report is None


def test_the_report_is_shown_while_the_last_task_waits_to_tell_workflow():
    shown = status("running", task(FINISH, "up_for_retry", errors={}, **REPORTED, **{CAUSE: "Workflow answered 503."}))
    assert (shown.headline, shown.steps[0].cause) == ("Waiting for a retry", "Workflow answered 503.")
    assert shown.report.files == ("report.html",)


def test_a_work_folder_that_cannot_be_opened_is_named_as_the_fault(monkeypatch):
    monkeypatch.setenv("AIRFLOW__OSDU__WORK_FOLDER", "nosuchstore://bucket")
    assert status("running", task(SAVE, "running")).steps[0].progress is None
    shown = status("success", task(FINISH, "success", **REPORTED))
    assert "This server cannot read the work folder: Cannot open nosuchstore://" in shown.notes[1]
