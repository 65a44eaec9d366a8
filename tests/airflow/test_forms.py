"""The landing DAGs' forms in Chromium, in time zones on both sides of UTC."""

import pytest
from playwright.sync_api import expect

from harness.deployment import Run, wait_for
from osdu_ingest.testing import manifest, well, wellbore
from tests.airflow.pages import only_airflow_3
from tests.airflow.payloads import CHECK, FINISH, PLAN, SAVE, VALIDATE, without_run
from tests.support.loading import write_json

pytestmark = only_airflow_3

LANDING = "Osdu_ingest_landing"
BY_HAND, REHEARSAL = f"{LANDING}_by_hand", f"{LANDING}_rehearsal"
FIRST, SECOND = well("day-1", Name="as landed on day 1"), well("day-2")
DAYS = {
    "2026-06-30": [well("before-the-range")],
    "2026-07-01": [FIRST, wellbore("day-1", FIRST)],
    "2026-07-02": [SECOND, wellbore("day-2", FIRST)],
    "2026-07-03": [well("day-1", Name="as landed on day 3"), wellbore("day-3", SECOND)],
    "2026-07-04": [well("after-the-range")],
}


@pytest.fixture(scope="module")
def chicago(open_page, airflow):
    for day, records in DAYS.items():
        land(airflow, day, *records)
    with open_page("America/Chicago") as page:
        yield page


def land(airflow, day, *records, name="wells.json"):
    write_json(airflow.home / "landing" / day / name, manifest(*records))


def open_form(page, dag_id):
    page.goto(f"/dags/{dag_id}")
    page.get_by_role("button", name="Trigger").first.click()
    return page.get_by_role("dialog").first


def field(form, title):
    return form.get_by_role("group").filter(has_text=title).last


def trigger(page, airflow, form, dag_id):
    with page.expect_response(lambda reply: reply.request.method == "POST" and "/dagRuns" in reply.url) as reply:
        form.get_by_role("button", name="Trigger").last.click()
    assert reply.value.ok, reply.value.text()
    return Run(airflow, dag_id, reply.value.json()["dag_run_id"])


def pick(page, form, position, day, time=None):
    form.get_by_test_id("datetime-input").nth(position).click()
    page.get_by_placeholder("YYYY/MM/DD").locator("visible=true").last.fill(day)
    if time:
        page.get_by_placeholder("HH:mm").locator("visible=true").last.fill(time)
    form.get_by_role("heading").first.click()
    expect(page.get_by_placeholder("YYYY/MM/DD").locator("visible=true")).to_have_count(0)


def backfill_form(page, first_day, last_day):
    form = open_form(page, LANDING)
    form.get_by_text("Backfill", exact=True).click()
    expect(form.get_by_text("Date Range")).to_be_visible()
    pick(page, form, 0, first_day)
    pick(page, form, 1, last_day)
    return form


def backfill(page, airflow, first_day, last_day, behaviour):
    form = backfill_form(page, first_day, last_day)
    form.get_by_text(behaviour, exact=True).click()

    def is_answer(reply):
        # The page unpauses the DAG at the same moment. If SQLite refuses the backfill for that, the page asks again.
        return reply.request.method == "POST" and reply.url.endswith("/backfills") and reply.status != 503

    with airflow.scheduler_held(), page.expect_response(is_answer) as reply:
        form.get_by_role("button", name="Run Backfill").click()
    assert reply.value.ok, reply.value.text()
    return reply.value.json()["id"]


def summary(run):
    return run.wait(), without_run(run.xcom(FINISH, "summary"))


def test_a_rehearsal_writes_nothing_and_starts_no_real_run(chicago, airflow, platform):
    writes, form = platform.count("storage.write"), open_form(chicago, REHEARSAL)
    field(form, "First day").locator("input").fill("2026-07-01")
    field(form, "Last day").locator("input").fill("2026-07-03")
    run = trigger(chicago, airflow, form, REHEARSAL)
    assert run.wait() == "success"
    assert run.xcom("rehearse_task", "folders") == ["2026-07-01", "2026-07-02", "2026-07-03"]
    counts = run.report()["counts"]
    assert (counts["created"], counts["updated"], counts["rejected"]) == (5, 1, 0)
    assert (platform.count("storage.write"), airflow.runs(LANDING)) == (writes, [])


@pytest.mark.parametrize("dag_id", [LANDING, "nightly"])
def test_a_backfill_form_has_no_field_whose_value_it_would_drop(chicago, dag_id):
    with chicago.expect_response(lambda reply: reply.url.endswith(f"/dags/{dag_id}/details")) as details:
        form = open_form(chicago, dag_id)
    form.get_by_text("Backfill", exact=True).click()
    expect(form.get_by_text("Reprocess Behavior")).to_be_visible()
    assert not details.value.json()["params"]
    for title in "Dry run", "Data partition":
        expect(form.get_by_text(title)).to_have_count(0)


def test_a_backfill_east_of_utc_covers_the_days_that_were_picked(open_page):
    def is_preview(reply):
        return reply.url.endswith("/backfills/dry_run")

    with open_page("Pacific/Auckland") as page, page.expect_response(is_preview) as reply:
        backfill_form(page, "2026/01/01", "2026/01/03")
        days = [each["logical_date"][:10] for each in reply.value.json()["backfills"]]
    assert days == ["2026-01-01", "2026-01-02", "2026-01-03"]


def test_a_backfill_loads_the_picked_days_and_reprocessing_the_first_reverts_nothing(chicago, airflow, platform):
    backfill_id = backfill(chicago, airflow, "2026/07/01", "2026/07/03", "Missing Runs")
    listed = sorted(airflow.runs(LANDING), key=lambda each: each["logical_date"])
    runs = [Run(airflow, LANDING, each["dag_run_id"]) for each in listed if each["run_type"] == "backfill"]
    assert [summary(run) for run in runs] == [
        ("success", "2 records: 2 created."),
        ("success", "2 records: 2 created."),
        ("success", "2 records: 1 created, 1 updated."),
    ]
    for run, day in zip(runs, ["2026-07-01", "2026-07-02", "2026-07-03"], strict=True):
        assert airflow.call("GET", run.path)["note"] == f"Loads `{day}`"
        assert (run.xcom(PLAN, "folders"), run.task(VALIDATE)["rendered_map_index"]) == ([day], day)
    # Unpausing also started the latest interval, for which nothing has landed.
    (latest,) = (each["dag_run_id"] for each in airflow.runs(LANDING) if each["run_type"] == "scheduled")
    assert Run(airflow, LANDING, latest).wait() == "success"

    # The scheduler takes up to half a minute to see that a backfill is over. It refuses this if it already has.
    airflow.session_of("admin").put(f"{airflow.url}/api/v2/backfills/{backfill_id}/cancel")
    writes = platform.count("storage.write")
    backfill(chicago, airflow, "2026/07/01", "2026/07/01", "All Runs")
    assert summary(runs[0]) == ("success", "2 records: 1 unchanged, 1 superseded.")

    form = open_form(chicago, BY_HAND)
    field(form, "Folders or files").get_by_role("textbox").fill(" 2026-07-01 \n\n")
    field(form, "Data partition").get_by_role("textbox").fill(" opendes ")
    assert summary(trigger(chicago, airflow, form, BY_HAND)) == ("success", "2 records: 1 unchanged, 1 superseded.")
    assert platform.count("storage.write") == writes
    assert platform.records()[FIRST["id"]]["data"]["Name"] == "as landed on day 3"


def test_a_single_run_loads_its_date_and_clearing_only_failed_tasks_finishes_it(chicago, airflow, platform):
    parent = well("june-parent")
    land(airflow, "2026-06-01", well("june-1"))
    land(airflow, "2026-06-02", wellbore("june-2", parent))
    form = open_form(chicago, LANDING)
    pick(chicago, form, 0, "2026/06/02", "09:41")
    run = trigger(chicago, airflow, form, LANDING)
    assert run.wait() == "failed"
    assert [each["id"] for each in run.report()["rejected"]] == [wellbore("june-2", parent)["id"]]

    land(airflow, "2026-06-02", parent, name="forgotten.json")
    chicago.goto(f"/dags/{LANDING}/runs/{run.run_id}")
    chicago.get_by_role("button", name="Clear").first.click()
    dialog = chicago.get_by_role("dialog").first
    dialog.get_by_text("Clear only failed tasks").click()
    dialog.get_by_role("button", name="Confirm").click()
    wait_for(lambda: run.task(SAVE)["try_number"] == 2, "the second attempt")
    assert summary(run) == ("success", "2 records: 2 created.")
    assert run.task(CHECK)["try_number"] == 1 and well("june-1")["id"] not in platform.records()


def test_each_dag_has_a_docs_page(chicago, airflow):
    ours = [each["dag_id"] for each in airflow.call("GET", "/dags?dag_id_pattern=Osdu_ingest")["dags"]]
    assert len(ours) == 6 and all(airflow.call("GET", f"/dags/{each}/details")["doc_md"] for each in ours)
    chicago.goto(f"/dags/{LANDING}")
    chicago.get_by_role("button", name="Dag Docs").click()
    expect(chicago.get_by_role("dialog").get_by_text(REHEARSAL)).to_be_visible()
