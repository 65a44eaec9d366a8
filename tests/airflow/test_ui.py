"""Airflow's own pages in headless Chromium, and who may fetch a report."""

import json
import re

import pytest
import requests
from playwright.sync_api import expect

from harness.deployment import AIRFLOW_3, PASSWORD, Run, wait_for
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
    expect(form.get_by_text("Predicts the outcomes and writes nothing.")).to_be_visible()
    form.get_by_role("button", name="Trigger").last.click()
    wait_for(lambda: "form:+1" in [each["dag_run_id"] for each in airflow.runs("Osdu_ingest")], "the form's run")
    run = Run(airflow, "Osdu_ingest", "form:+1")
    assert run.wait() == "failed"
    return run


@pytest.fixture(scope="module")
def links(airflow, run):
    reply = airflow.call("GET", f"{run.path}/taskInstances/{FINISH}/links")
    return {name: airflow.url + path for name, path in reply.get("extra_links", reply).items()}


def test_the_form_triggers_a_dry_run(run, platform):
    assert run.xcom(FINISH, "summary").startswith("Dry run, nothing written. 2 records: 1 created, 1 rejected.")
    assert well("form-good")["id"] not in platform.records()


@only_airflow_3
def test_the_report_is_a_tab_on_the_run(page, run):
    page.goto(f"/dags/Osdu_ingest/runs/{run.run_id}")
    page.get_by_role("link", name="OSDU report").click()
    report = page.frame_locator("iframe")
    expect(report.get_by_role("row").filter(has_text="form-bad").first).to_contain_text(MARKUP)
    assert report.locator("img").count() == 0
    assert report.locator("body").evaluate("() => window.origin") == "null"


def test_the_tasks_links_lead_to_the_page_and_the_rejected_records(page, links):
    page.goto(links["OSDU report"])
    expect(page.get_by_role("row").filter(has_text="form-bad").first).to_contain_text(MARKUP)
    (rejected,) = page.request.get(links["Rejected records"]).json()["MasterData"]
    assert rejected["id"] == well("form-bad")["id"]
    for name in "resolved.json", "airflow.cfg":
        assert page.request.get(links["OSDU report"].replace("report.html", name)).status == 404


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
    expect(page.get_by_role("row").filter(has_text="undo-edited").first).to_be_visible()
    if AIRFLOW_3:
        page.goto("/dags/Osdu_ingest_undo/runs/undoing")
        page.get_by_role("link", name="OSDU report").click()
        expect(page.frame_locator("iframe").get_by_role("row").filter(has_text="undo-edited").first).to_be_visible()


def test_an_anonymous_request_gets_no_report(links):
    for url in links.values():
        reply = requests.get(url, allow_redirects=False, timeout=60)
        assert reply.status_code in (302, 401) and "form-bad" not in reply.text


def test_a_user_without_rights_on_the_dag_gets_no_report(airflow, links):
    stranger = airflow.session_of("stranger") if AIRFLOW_3 else stranger_in_airflow_2(airflow)
    denied = stranger.get(links["OSDU report"], allow_redirects=False)
    assert denied.status_code in (302, 403) and "form-bad" not in denied.text
    other_dag = links["OSDU report"].replace("/Osdu_ingest/", "/Osdu_ingest_by_reference/")
    assert "This run has no report" in stranger.get(other_dag).text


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


def test_the_connection_form_and_its_test(page, airflow, platform):
    if AIRFLOW_3:
        page.goto("/connections")
        page.get_by_role("button", name="Add Connection").click()
        page.get_by_role("combobox", name="Connection Type").fill("osdu")
        page.get_by_role("option", name="OSDU").click()
    else:
        page.goto("/connection/add")
        page.select_option("#conn_type", "osdu", force=True)
    for label in "Platform URL", "Token or client secret", "Data partition":
        expect(page.get_by_text(label).first).to_be_visible()
    connection = {"connection_id": "trial", "conn_type": "osdu", "host": platform.url, "password": platform.token}
    connection |= dict.fromkeys(["login", "port", "schema", "description"])
    reply = airflow.call("POST", "/connections/test", connection | {"extra": '{"partition": "opendes"}'})
    assert reply == {"status": True, "message": "Storage accepts the credentials for the partition opendes."}
