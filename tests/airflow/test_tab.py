"""The run's tab in each state, in Chromium. Airflow 2 has no tab, so there the same page is opened on its own."""

import json
import os
import shutil
import sqlite3
from contextlib import closing, contextmanager
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from harness.deployment import AIRFLOW_3
from osdu_ingest.testing import manifest, well
from tests.airflow.payloads import FINISH, PLAN, SAVE, VALIDATE
from tests.support.loading import write_json

MARKUP = "<img src=x onerror=alert(1)>"
# The tests need not wait for seconds between two refreshes.
HURRY = """if (location.pathname.endsWith("status.html")) {
  const wait = setTimeout;
  window.setTimeout = (wake) => wait(wake, 700);
}"""


class Tab:
    """The tab of one run, which no test reloads."""

    def __init__(self, page, run):
        self.page, self._files = page, f"/osdu/reports/{run.dag_id}/{quote(run.run_id)}"
        page.add_init_script(HURRY)
        if AIRFLOW_3:
            page.goto(f"/dags/{run.dag_id}/runs/{quote(run.run_id)}")
            page.get_by_role("link", name="OSDU report").click()
        else:
            page.goto(f"{self._files}/status.html")
        self.body = (page.frame_locator("iframe") if AIRFLOW_3 else page).locator("body")
        self.report = self.body.frame_locator("iframe").locator("body")

    def shows(self, headline, *texts, report=False):
        expect(self.body.get_by_role("heading", level=1)).to_have_text(headline)
        for text in texts:
            expect(self.body).to_contain_text(text)
        expect(self.body.locator("iframe")).to_have_count(int(report))
        expect(self.body.locator("img")).to_have_count(0)

    def statuses_of_files(self):
        names = "report.html", "report.json", "rejected.json"
        return {self.page.request.get(f"{self._files}/{name}").status for name in names}

    def await_refresh(self):
        # The first answer may have been under way already, and the second has been shown when the third comes.
        for _ in range(3):
            with self.page.expect_response(lambda reply: reply.url.endswith("status.html")):
                pass


@contextmanager
def paused(airflow, dag_id):
    airflow.set_paused(dag_id, True)
    try:
        yield
    finally:
        airflow.set_paused(dag_id, False)


@pytest.fixture
def failing(platform):
    yield platform.fail
    platform.recover()


def test_the_tab_follows_a_run_from_its_queue_to_its_report(page, airflow, platform, monkeypatch):
    chain = [well("tab-0")]
    for number in range(1, 60):  # each needs its parent's version, so they are written one after another
        chain.append(well(f"tab-{number}") | {"ancestry": {"parents": [f"{chain[-1]['id']}:"]}})
    with paused(airflow, "tab"):
        tab = Tab(page, airflow.trigger("tab", "followed:+1", {"manifest": manifest(*chain)}))
        tab.shows("Queued, because the DAG is paused", "Unpause the DAG", "Not started")
        monkeypatch.setattr(platform, "latency", 1)
    tab.shows("Running: Compare and save", "Saving: ", " of 60 records")
    monkeypatch.setattr(platform, "latency", 0)
    tab.shows("Finished", report=True)
    expect(tab.report).to_contain_text("Well:tab-0")
    expect(tab.body.get_by_role("link", name="Rejected records")).to_have_count(0)

    tab.report.evaluate("body => body.dataset.beingRead = 'yes'")
    tab.body.get_by_text("Steps and logs").click()
    tab.await_refresh()
    assert tab.report.get_attribute("data-being-read") == "yes"
    assert tab.body.get_by_role("table", name="Steps").is_visible()


def test_a_report_is_shown_only_while_it_is_the_runs_present_one(page, airflow):
    bad = well("tab-bad", SpudDate=MARKUP)
    run = airflow.trigger("tab", "reused", {"manifest": manifest(well("tab-good"), bad)})
    tab = Tab(page, run)
    tab.shows("Failed", "The step “Compare and save” failed. 1 of 2 records rejected.", report=True)
    expect(tab.body.get_by_role("link", name="Open its log")).to_have_count(1)
    with page.expect_download() as download:
        tab.body.get_by_role("link", name="Rejected records").click()
    assert [each["id"] for each in json.loads(download.value.path().read_text())["MasterData"]] == [bad["id"]]

    with paused(airflow, "tab"):
        run.clear(VALIDATE)
        tab.shows("Queued again, because the DAG is paused", "any report from before is out of date")
        steps = tab.body.get_by_role("rowheader").all_inner_texts()
        assert [step.split()[0] for step in steps] == ["Start", "Validate", "Check", "Compare", "Write"]
        assert tab.statuses_of_files() == {404}
    tab.shows("Failed", "“Validate the records” ran again after this report was written", report=True)

    run.delete()
    tab.shows("Airflow has no such run")
    assert tab.statuses_of_files() == {200}  # reports outlast the runs that Airflow cleans away
    with paused(airflow, "tab"):
        successor = airflow.trigger("tab", "reused", {"manifest": manifest(well("tab-good"))})
        tab.shows("Queued, because the DAG is paused")
        assert tab.statuses_of_files() == {404}
        airflow.call("PATCH", successor.path, {"state": "success"})
        tab.shows("Finished without a report")
        assert tab.statuses_of_files() == {404}
    assert (run.report_folder / "rejected.json").exists()


@pytest.mark.skipif(AIRFLOW_3, reason="Airflow 3 has the tab")
def test_in_airflow_2_a_task_that_has_not_started_leads_to_the_page(page, airflow):
    with paused(airflow, "tab"):
        run = airflow.trigger("tab", "linked", {})
        page.goto(f"/dags/tab/grid?dag_run_id=linked&task_id={VALIDATE}&tab=details")
        page.goto(page.get_by_role("link", name="OSDU report").get_attribute("href"))
        expect(page.locator("body")).to_contain_text("DAG tab, run linked")
        run.delete()


def test_a_wrong_trigger_is_named_as_text_with_a_link_to_the_log(page, airflow):
    tab = Tab(page, airflow.trigger("tab", "wrong:+1", {"manifest": {}, "reference_whitelist": [MARKUP + "("]}))
    tab.shows("Failed before a report was written", "The step “Validate the records” failed.", MARKUP)
    tab.body.get_by_role("link", name="Open its log").first.click()
    page.wait_for_url(lambda url: VALIDATE in url)
    expect(page.locator("body")).to_contain_text("AirflowFailException")


def test_another_dags_steps_and_input_are_shown_and_a_crash_is_admitted(page, airflow):
    tab = Tab(page, airflow.trigger("tab_own", "crashed", {}))
    cause = "The step “our_own_task” failed. The task gave no reason."
    tab.shows("Failed before a report was written", cause, "input: <img src=x>, folder-0,", "2 more")


def test_a_run_that_waits_for_a_retry_says_why(page, airflow, failing):
    failing("schema", "server-error")
    run = airflow.trigger("tab", "retried", {"manifest": manifest(well("tab-retried"))})
    Tab(page, run).shows("Waiting for a retry", "The step “Validate the records” failed. Schema answered 5")
    airflow.call("PATCH", run.path, {"state": "failed"})


def test_a_task_that_waits_out_an_outage_says_so(page, airflow, platform, failing):
    connection = {"connection_id": "patient", "conn_type": "osdu", "host": platform.url, "password": platform.token}
    airflow.call("POST", "/connections", connection | {"extra": '{"partition": "opendes"}'})
    failing("schema", "server-error")
    run = airflow.trigger("tab_patient", "outage", {"manifest": manifest(well("tab-outage"))})
    tab = Tab(page, run)
    tab.shows("Running: Validate the records", "Schema answered 5", "Retrying for up to")
    platform.recover()
    tab.shows("Finished", report=True)


def test_an_empty_interval_has_nothing_to_load(page, airflow):
    interval = {"data_interval_start": "2024-06-01T00:00:00Z", "data_interval_end": "2024-06-02T00:00:00Z"}
    run = airflow.trigger("fanning", "empty", {}, logical_date=interval["data_interval_start"], **interval)
    Tab(page, run).shows("Finished with nothing to load", "input: 2024-06-01")


@pytest.fixture(scope="module")
def landed(airflow):
    for name in "ab":
        write_json(airflow.home / "landing" / "tab" / f"{name}.json", manifest(well(f"tab-landed-{name}")))
    run = airflow.trigger("fanning", "landed", {"files": ["tab"]})
    assert run.wait() == "success"
    return run


def test_each_mapped_task_is_a_step_with_its_own_log(page, landed):
    tab = Tab(page, landed)
    tab.body.get_by_text("Steps and logs").click()
    tab.shows("Finished", PLAN, FINISH, report=True)
    tab.body.get_by_role("row", name="Validate the records, part 2 of 2").get_by_role("link").click()
    page.wait_for_url(lambda url: url.partition("?")[0].endswith("/mapped/1") or "map_index=1" in url)
    expect(page.locator("body")).to_contain_text("After this stage: 1 pending")


def test_a_server_that_cannot_see_the_work_folder_says_so_but_leaves_a_reader_the_report(page, landed, tmp_path):
    tab = Tab(page, landed)
    expect(tab.report).to_contain_text("tab-landed-a")
    shutil.move(landed.report_folder, tmp_path / "elsewhere")
    try:
        tab.await_refresh()
        tab.shows("Finished", report=True)
        tab = Tab(page, landed)
        headline = "Finished, but this server cannot see the report"
        tab.shows(headline, "2 records: 2 created.", str(landed.report_folder), "set work_folder in the [osdu] section")
    finally:
        shutil.move(tmp_path / "elsewhere", landed.report_folder)
    tab.shows("Finished", report=True)


def test_clearing_only_the_save_task_brings_its_new_report(page, airflow, landed):
    tab = Tab(page, landed)
    expect(tab.report).to_be_visible()
    tab.report.evaluate("body => body.dataset.earlier = 'yes'")
    with paused(airflow, landed.dag_id):
        landed.clear(SAVE)
        tab.shows("Queued again, because the DAG is paused")
    tab.shows("Finished", "input: tab", report=True)
    assert tab.report.get_attribute("data-earlier") is None and "ran again" not in tab.body.inner_text()


def test_a_tab_that_cannot_refresh_says_so(open_page, landed):
    with open_page() as page:
        tab = Tab(page, landed)
        tab.shows("Finished", report=True)
        page.context.set_offline(True)
        tab.shows("Finished", "This page cannot update itself. Airflow does not answer.", report=True)
        page.context.set_offline(False)
        page.context.clear_cookies()
        expect(tab.body).to_contain_text("Your login has expired")


def test_a_report_outlasts_its_xcom_but_an_older_one_is_not_taken_for_it(page, airflow, landed):
    with closing(sqlite3.connect(airflow.home / "airflow.db", timeout=60)) as database, database:
        if database.execute("select 1 from sqlite_master where name = 'xcom_v2'").fetchone():
            of_run = "select id from task_instance where run_id = 'landed'"
            database.execute(f"delete from xcom_v2 where task_instance_id in ({of_run})")
        else:
            database.execute("delete from xcom where run_id = 'landed'")
    tab = Tab(page, landed)
    tab.shows("Finished", report=True)
    os.utime(landed.report_folder / "report.html", (0, 0))
    tab.shows("Finished without a report")
