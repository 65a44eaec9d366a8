"""Schema, Legal, Workflow and Dataset."""

import json

import pytest

from osdu_ingest.sandbox import Sandbox
from tests.sandbox.client import Client

SCHEMA = "/api/schema-service/v1/schema"
RUNS = "/api/workflow/v1/workflow/Osdu_ingest/workflowRun"
INSTRUCTIONS = "/api/dataset/v1/retrievalInstructions"
NO_OSDU_HEADERS = {"Authorization": None, "data-partition-id": None}


@pytest.fixture
def schemas(tmp_path):
    folders = {"own": ["a:b:Well:1.2.0"], "shared": ["a:b:Well:1.2.0", "a:b:Well:1.10.0", "a:b:Log:1.0.0"]}
    for folder, kinds in folders.items():
        (tmp_path / folder).mkdir()
        for number, kind in enumerate(kinds):
            schema = {"x-osdu-schema-source": kind, "title": folder}
            (tmp_path / folder / f"{number}.json").write_text(json.dumps(schema))
    with Sandbox([tmp_path / folder for folder in folders]) as sandbox, Client(sandbox) as client:
        yield client


def test_the_first_folder_with_the_kind_wins(schemas):
    titles = [schemas.get(f"{SCHEMA}/{kind}").json()["title"] for kind in ("a:b:Well:1.2.0", "a:b:Log:1.0.0")]
    assert titles == ["own", "shared"]


@pytest.mark.parametrize("kind", ["a:b:Well:9.0.0", "nonsense"])
def test_an_unknown_kind_gets_the_schema_service_s_own_404(schemas, kind):
    response = schemas.get(f"{SCHEMA}/{kind}")
    assert (response.status_code, response.json()["error"]["message"]) == (404, "Schema is not present")


@pytest.mark.parametrize(
    ("query", "kinds", "total"),
    [
        ("entityType=Well", ["a:b:Well:1.2.0", "a:b:Well:1.10.0"], 2),
        ("entityType=Well&latestVersion=true", ["a:b:Well:1.10.0"], 1),
        ("offset=1&limit=1", ["a:b:Well:1.2.0"], 3),
    ],
)
def test_listing_schemas(schemas, query, kinds, total):
    reply = schemas.get(f"{SCHEMA}?{query}").json()
    assert ([info["schemaIdentity"]["id"] for info in reply["schemaInfos"]], reply["totalCount"]) == (kinds, total)


def test_validating_legal_tags(sandbox, client):
    def validate(*names):
        return client.post("/api/legal/v1/legaltags:validate", json={"names": names})

    assert validate("good", "gone").json() == {"invalidLegalTags": []}
    sandbox.legal_tags = {"good"}
    assert validate("good", "gone").json() == {"invalidLegalTags": [{"name": "gone", "reason": "LegalTag not found"}]}
    assert [validate(*["good"] * count).status_code for count in (0, 25, 26)] == [400, 200, 400]
    assert validate("good", "under_score").status_code == 400


def test_a_workflow_run_takes_updates_until_it_is_final(sandbox, client):
    def update(status):
        return client.put(f"{RUNS}/r1", json={"status": status}).status_code

    assert update("running") == 404
    sandbox.add_workflow_run("Osdu_ingest", "r1")
    assert [update(status) for status in ("RUNNING", "running", "failed", "failed")] == [400, 200, 200, 400]
    assert sandbox.workflow_status("Osdu_ingest", "r1") == "failed"


def test_triggering_registers_a_run(client):
    run_id = client.post(RUNS, json={"executionContext": {}}).json()["runId"]
    assert client.get(f"{RUNS}/{run_id}").json()["status"] == "submitted"
    assert client.post(RUNS, json={"runId": run_id}).status_code == 409
    assert client.post(RUNS, json={"executionContext": {"userId": "ann"}}).status_code == 400


def test_a_signed_url_works_unchanged_and_without_osdu_headers(sandbox, client):
    dataset_id = sandbox.add_dataset(b"content")
    (dataset,) = client.get(INSTRUCTIONS, params={"id": dataset_id}).json()["datasets"]
    url = dataset["retrievalProperties"]["signedUrl"]
    assert (sandbox.signed_urls, list(sandbox.records())) == ([url], [dataset_id])
    assert client.get(url, headers=NO_OSDU_HEADERS).content == b"content"
    assert client.get(url).status_code == 400
    assert client.get(url + "0", headers=NO_OSDU_HEADERS).status_code == 403


def test_unknown_datasets_are_left_out(client):
    assert client.post(INSTRUCTIONS, json={"datasetRegistryIds": ["opendes:t:x"]}).json() == {"datasets": []}
    assert client.post(INSTRUCTIONS, json={"datasetRegistryIds": ["opendes:t:x"] * 21}).status_code == 400


def test_info_needs_no_credentials(client):
    assert client.get("/api/storage/v2/info", headers=NO_OSDU_HEADERS).json()["artifactId"] == "storage"
