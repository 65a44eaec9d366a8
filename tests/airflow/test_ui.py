"""Airflow's own pages in headless Chromium, and who may fetch a report."""

import json
import re

import pytest
import requests
from playwright.sync_api import expect

from harness.deployment import AIRFLOW_3, PASSWORD, Run, wait_for
from osdu_ingest.airflow.provider import CONNECTION_FIELDS
from osdu_ingest.testing import manifest, well
from tests.airflow.pages import only_airflow_3
from tests.airflow.payloads import FINISH, UNDO

MARKUP = "<img src=x onerror=alert(1)>"
LANDING = "Osdu_ingest_landing"


@pytest.fixture(scope="module")
def run(airflow, page):
    """A dry run with one bad record, triggered through the form."""
    content = manifest(well("form-good"), well("form-bad", SpudDate=MARKUP))
    if AIRFLOW_3:
        page.goto("/dags/Osdu_ingest")
        page.get_by_role("button", name="Trigger").first.click()
        form = page.get_by_role("dialog")
        form.get_by_role("group").filter(has_text="A manifest, or a list").get_by_role("textbox").fill(
            json.dumps(content)
        )
        form.get_by_role("group").filter(has_text="Dry run").locator("[data-part=control]").click()
        form.get_by_label("Run ID").fill("form:+1")
    else:
        page.goto("/dags/Osdu_ingest/trigger")
        form = page
        page.locator(".CodeMirror").first.evaluate("(e, text) => e.CodeMirror.setValue(text)", json.dumps(content))
        page.locator("input[name=element_dry_run] + .switch").click()
        page.click("#generated_json_toggle")
        page.fill("input[name=run_id]", "form:+1")
    expect(form.get_by_text("Show what would happen to each record")).to_be_visible()
    form.get_by_role("button", name="Trigger").last.click()
    wait_for(lambda: "form:+1" in [each["dag_run_id"] for each in airflow.runs("Osdu_ingest")], "the form's run")
    run = Run(airflow, "Osdu_ingest", "form:+1")
    assert run.wait() == "failed"
    return run


@pytest.fixture(scope="module")
def links(airflow, run):
    reply = airflow.call("GET", f"{run.path}/taskInstances/{FINISH}/links")
    links = {name: airflow.url + path for name, path in reply.get("extra_links", reply).items()}
    return links | {"The report alone": links["OSDU report"].replace("status.html", "report.html")}


def test_the_form_triggers_a_dry_run(run, platform):
    assert run.xcom(FINISH, "summary").startswith("Dry run, nothing written. 2 records: 1 created, 1 rejected.")
    assert well("form-good")["id"] not in platform.records()


@only_airflow_3
def test_the_report_is_a_tab_on_the_run(page, run):
    page.goto(f"/dags/Osdu_ingest/runs/{run.run_id}")
    page.get_by_role("link", name="OSDU report").click()
    report = page.frame_locator("iframe").frame_locator("iframe")
    expect(report.get_by_role("row").filter(has_text="form-bad").first).to_contain_text(MARKUP)
    assert report.locator("img").count() == 0
    assert report.locator("body").evaluate("() => window.origin") == "null"


def test_the_tasks_links_lead_to_the_page_and_the_rejected_records(page, links):
    page.goto(links["OSDU report"])
    expect(page.frame_locator("iframe").get_by_role("row").filter(has_text="form-bad").first).to_contain_text(MARKUP)
    page.get_by_role("link", name="Show the report alone").click()
    expect(page.get_by_role("row").filter(has_text="form-bad").first).to_contain_text(MARKUP)
    assert page.evaluate("window.origin") == "null"
    (rejected,) = page.request.get(links["Rejected records"]).json()["MasterData"]
    assert rejected["id"] == well("form-bad")["id"]
    for name in "resolved.json", "airflow.cfg":
        assert page.request.get(links["OSDU report"].replace("status.html", name)).status == 404


def test_the_undo_dag_takes_a_load_back_and_shows_what_it_skipped(page, airflow, platform):
    ours, edited = well("undo-ours"), well("undo-edited")
    load = airflow.trigger("Osdu_ingest", "to-undo", {"manifest": manifest(ours, edited)})
    assert load.wait() == "success"
    platform.put([well("undo-edited", Name="theirs")])
    undo = airflow.trigger("Osdu_ingest_undo", "undoing", {"run": load.xcom(FINISH, "run")})
    assert (undo.wait(), undo.task(UNDO)["try_number"]) == ("failed", 1)
    assert platform.records().keys() & {ours["id"], edited["id"]} == {edited["id"]}
    reply = airflow.call("GET", f"{undo.path}/taskInstances/{UNDO}/links")
    page.goto(airflow.url + reply.get("extra_links", reply)["OSDU report"])
    expect(page.frame_locator("iframe").get_by_role("row").filter(has_text="undo-edited").first).to_be_visible()
    if AIRFLOW_3:
        page.goto("/dags/Osdu_ingest_undo/runs/undoing")
        page.get_by_role("link", name="OSDU report").click()
        report = page.frame_locator("iframe").frame_locator("iframe")
        expect(report.get_by_role("row").filter(has_text="undo-edited").first).to_be_visible()


def test_an_anonymous_request_gets_no_report(links):
    for url in links.values():
        reply = requests.get(url, allow_redirects=False, timeout=60)
        assert reply.status_code in (302, 401) and "form-bad" not in reply.text


def test_a_user_without_rights_on_the_dag_gets_no_report(airflow, links):
    stranger = airflow.session_of("stranger") if AIRFLOW_3 else stranger_in_airflow_2(airflow)
    for url in links.values():
        denied = stranger.get(url, allow_redirects=False)
        assert denied.status_code in (302, 403) and "form-bad" not in denied.text
    other_dag = links["OSDU report"].replace("/Osdu_ingest/", "/Osdu_ingest_by_reference/")
    assert "Airflow has no such run" in stranger.get(other_dag).text


def stranger_in_airflow_2(airflow):
    resources = ["Website", "DAG:Osdu_ingest_by_reference", "DAG Runs", "Task Instances", "Task Logs"]
    actions = [{"action": {"name": "can_read"}, "resource": {"name": name}} for name in resources]
    airflow.call("POST", "/roles", {"name": "one-dag", "actions": actions})
    names = dict.fromkeys(["username", "first_name", "last_name"], "stranger") | {"email": "stranger@example.com"}
    airflow.call("POST", "/users", names | {"password": PASSWORD, "roles": [{"name": "one-dag"}]})
    session = requests.Session()
    token = re.search(r'name="csrf_token"[^>]*value="([^"]+)"', session.get(f"{airflow.url}/login/").text)[1]
    login = {"username": "stranger", "password": PASSWORD, "csrf_token": token}
    session.post(f"{airflow.url}/login/", data=login, allow_redirects=False)
    return session


def test_the_connection_form_trims_what_is_pasted_and_its_test_names_the_field(page, airflow, platform):
    if AIRFLOW_3:
        page.goto("/connections")
        page.get_by_role("button", name="Add Connection").click()
        page.get_by_role("combobox", name="Connection Type").fill("osdu")
        page.get_by_role("option", name="OSDU").click()
        page.get_by_label("Connection ID").fill("pasted")
    else:
        page.goto("/connection/add")
        page.select_option("#conn_type", "osdu", force=True)
        page.fill("#conn_id", "pasted")
    for label, _, text in CONNECTION_FIELDS.values():
        expect(page.get_by_text(label).first).to_be_visible()
        expect(page.get_by_text(text)).to_be_visible()

    def fill(label, text):
        if not AIRFLOW_3:
            page.get_by_label(label).fill(text)
            return
        if not page.get_by_role("dialog").count():
            page.get_by_role("row", name="pasted").get_by_role("button", name="Edit Connection").click()
        has_label = page.locator("label", has_text=re.compile(f"^{label}"))
        page.get_by_role("dialog").get_by_role("group").filter(has=has_label).last.locator("input").fill(text)

    def press_test():
        if AIRFLOW_3:  # which tests only what has been saved
            page.get_by_role("button", name="Save").click()
            expect(page.get_by_role("dialog")).to_have_count(0)
            page.get_by_role("row", name="pasted").get_by_role("button", name="Test Connection").click()
        else:
            page.click("#test-connection")

    fill("Platform URL", f" {platform.url}/api/storage/v2 ")
    fill("Client ID", f" {platform.client_id} ")
    fill("Token or client secret", f" {platform.client_secret} ")
    fill("Data partition", " opendes ")
    fill("Token URL", f" {platform.url}/token ")
    fill("Client authentication", "post")
    press_test()
    expect(page.get_by_text('The test failed. "Client authentication" must be form, basic or empty.')).to_be_visible()
    fill("Client authentication", "")
    press_test()
    expect(page.get_by_text(f'Shorten "Platform URL" to {platform.url},')).to_be_visible()
    fill("Platform URL", platform.url)
    press_test()
    expect(page.get_by_text("accepts the credentials for the partition opendes.")).to_be_visible()
