"""Locations, uploads, registration and downloads."""

import base64
import hashlib
import json

import pytest
import requests

from osdu_ingest.errors import UsageError
from osdu_ingest.sandbox import Sandbox
from tests.sandbox.client import Client, refusal

DATASET = "/api/dataset/v1"
FILE, COLLECTION = "dataset--File.Generic", "dataset--FileCollection.Generic"
FILE_ID, COLLECTION_ID = f"opendes:{FILE}:a", f"opendes:{COLLECTION}:a"
BLOCK_BLOB = {"x-ms-blob-type": "BlockBlob"}
CONTENT = bytes(range(256)) * 4000


@pytest.fixture
def schemas(tmp_path):
    (folder := tmp_path / "schemas").mkdir()
    for entity in (FILE, COLLECTION):
        (folder / f"{entity}.json").write_text(json.dumps({"x-osdu-schema-source": f"osdu:wks:{entity}:1.0.0"}))
    return folder


@pytest.fixture
def sandbox(schemas):
    with Sandbox(schemas) as sandbox:
        yield sandbox


@pytest.fixture
def store():
    with requests.Session() as session:
        session.trust_env = False
        yield session


def locate(client, entity=FILE):
    return client.post(f"{DATASET}/storageInstructions", params={"kindSubType": entity}).json()["storageLocation"]


def dataset(source, entity=FILE, **changes):
    properties = {"FileSourceInfo": {"FileSource": source}} if entity == FILE else {"FileCollectionPath": source}
    groups = ["data.default.owners@opendes.example.com"]
    return {
        "id": f"opendes:{entity}:a",
        "kind": f"osdu:wks:{entity}:1.0.0",
        "acl": {"viewers": groups, "owners": groups},
        "legal": {"legaltags": ["opendes-public"], "otherRelevantDataCountries": ["US"]},
        "data": {"DatasetProperties": properties},
    } | changes


def staged(client, store):
    location = locate(client)
    store.put(location["signedUrl"], data=CONTENT, headers=BLOCK_BLOB).raise_for_status()
    return dataset(location["fileSource"])


def register(client, *records):
    return client.put(f"{DATASET}/registerDataset", json={"datasetRegistries": records})


def retrieval(client, dataset_id=FILE_ID):
    (found,) = client.get(f"{DATASET}/retrievalInstructions", params={"id": dataset_id}).json()["datasets"]
    return found["retrievalProperties"]


@pytest.mark.parametrize("provider", ["AZURE", "AWS_S3", "ANTHOS", "S3", "GCP"])
def test_a_registered_file_can_be_downloaded(sandbox, client, store, provider):
    sandbox.provider = provider
    response = register(client, staged(client, store))
    assert (response.status_code, response.json()) == (201, {"datasetRegistries": [sandbox.records()[FILE_ID]]})
    assert store.get(retrieval(client)["signedUrl"]).content == sandbox.file(FILE_ID) == CONTENT
    assert [call.endpoint for call in sandbox.calls] == ["location", "upload", "register", "dataset", "download"]
    assert (sandbox.uploaded_bytes, bool(sandbox.secrets)) == (len(CONTENT), provider == "AWS_S3")


@pytest.mark.parametrize(("provider", "status"), [("AZURE", 404), ("ANTHOS", 404), ("AWS_S3", 200)])
def test_only_aws_serves_a_file_that_was_never_registered(sandbox, client, store, provider, status):
    sandbox.provider = provider
    client.write(staged(client, store))
    assert store.get(retrieval(client)["signedUrl"]).status_code == status


def test_azure_registers_an_empty_file_if_the_upload_was_skipped(sandbox, client):
    register(client, dataset(locate(client)["fileSource"]))
    assert sandbox.file(FILE_ID) == b""


def test_a_later_upload_leaves_the_persistent_copy_alone(sandbox, client, store):
    register(client, staged(client, store))
    assert store.put(sandbox.signed_urls[0], data=b"other", headers=BLOCK_BLOB).status_code == 201
    assert sandbox.file(FILE_ID) == CONTENT


def test_registering_works_again_until_staging_is_cleared(sandbox, client, store):
    record = staged(client, store)
    assert [register(client, record).status_code for _ in range(2)] == [201, 201]
    sandbox.clear_staging()
    assert register(client, record).json()["message"] == "Invalid dataset metadata"
    assert (len(sandbox.versions(FILE_ID)), sandbox.file(FILE_ID)) == (2, CONTENT)


def test_the_store_refuses_bad_uploads(sandbox, client, store):
    url = locate(client)["signedUrl"]
    wrong_md5 = {"Content-MD5": base64.b64encode(hashlib.md5(b"b").digest()).decode()}
    assert store.put(url, data=b"a").status_code == 400
    assert store.put(url, data=b"a", headers=BLOCK_BLOB | wrong_md5).status_code == 400
    assert store.put(url, data=b"b", headers=BLOCK_BLOB | wrong_md5).status_code == 201
    assert store.put(url, data=iter([b"a"]), headers=BLOCK_BLOB).status_code == 411
    assert client.put(url, data=b"a", headers=BLOCK_BLOB).status_code == 400
    sandbox.url_seconds = 0
    assert store.put(locate(client)["signedUrl"], data=CONTENT, headers=BLOCK_BLOB).status_code == 403


def test_blocks_are_joined_in_the_order_of_the_list(sandbox, client, store):
    location = locate(client)

    def put(data, **params):
        return store.put(location["signedUrl"], params=params, data=data).status_code

    assert [put(data, comp="block", blockid=name) for name, data in [("Yg==", b"2"), ("YQ==", b"1")]] == [201, 201]
    assert put(b"3", comp="block", blockid="YWJjZA==") == 400
    assert put("<BlockList><Latest>Yw==</Latest></BlockList>", comp="blocklist") == 400
    listed = "<BlockList><Latest>YQ==</Latest><Latest>Yg==</Latest></BlockList>"
    assert [put(listed, comp="blocklist") for _ in range(2)] == [201, 201]
    register(client, dataset(location["fileSource"]))
    assert store.get(retrieval(client)["signedUrl"]).content == sandbox.file(FILE_ID) == b"12"


@pytest.mark.parametrize(
    "changes",
    [{"id": "opendes:other:a"}, {"kind": "a:b:Well:1.0.0"}, {"kind": f"a:b:{FILE}:9.0.0"}, {"data": {"a": 1}}],
)
def test_one_bad_record_refuses_the_registration(sandbox, client, store, changes):
    record = staged(client, store)
    assert refusal(register(client, record | {"id": f"{FILE_ID}2"}, record | changes)) == (400, "Bad Request")
    assert not sandbox.records()


@pytest.mark.parametrize(
    ("setting", "value", "expected"),
    [
        ("legal_tags", set(), (400, "Storage Service: Invalid legal tags")),
        ("can_write", False, (403, "Storage Service: Access denied")),
        ("write_slots", 0, (429, "Storage Service: Too many requests")),
        ("missing_roles", {"dataset"}, (401, "Unauthorized")),
    ],
)
def test_registration_meets_the_platform_s_refusals(sandbox, client, store, setting, value, expected):
    record = staged(client, store)
    setattr(sandbox, setting, value)
    assert refusal(register(client, record)) == expected


@pytest.mark.parametrize(("fault", "kept"), [("broken-body", b""), ("hang", b""), ("lost-reply", CONTENT)], ids=len)
def test_a_broken_upload_stores_all_or_nothing(sandbox, client, store, fault, kept):
    location = locate(client)
    sandbox.fail("upload", fault)
    with pytest.raises(requests.ConnectionError):
        store.put(location["signedUrl"], data=CONTENT, headers=BLOCK_BLOB)
    register(client, dataset(location["fileSource"]))
    assert sandbox.file(FILE_ID) == kept


def test_replies_can_break_in_the_middle(sandbox, client, store):
    record = staged(client, store)
    sandbox.fail(None, "broken-body")
    with pytest.raises(requests.exceptions.ChunkedEncodingError):
        register(client, record)
    with pytest.raises(requests.exceptions.ChunkedEncodingError):
        store.get(retrieval(client)["signedUrl"])


def test_a_data_lake_collection_moves_when_it_is_registered(sandbox, client, store):
    location = locate(client, COLLECTION)
    url = location["signedUrl"].replace("?", "/logs/a.las?")
    assert store.put(url, params={"resource": "file"}).status_code == 201
    steps = [("append", 2, b"c"), ("flush", 3, b""), ("append", 0, b"ab"), ("flush", 3, b""), ("flush", 3, b"")]
    replies = [store.patch(url, data, params={"action": action, "position": at}) for action, at, data in steps]
    assert [reply.status_code for reply in replies] == [202, 400, 202, 200, 200]
    record = dataset(location["fileCollectionSource"], COLLECTION)
    assert [register(client, record).status_code for _ in range(2)] == [201, 400]
    assert sandbox.files(COLLECTION_ID) == {"logs/a.las": b"abc"}
    assert store.get(retrieval(client, COLLECTION_ID)["signedUrl"].replace("?", "/logs/a.las?")).content == b"abc"


def test_a_collection_is_posted_as_forms(sandbox, client, store):
    sandbox.provider = "ANTHOS"
    location = locate(client, COLLECTION)
    directory = location["fileCollectionSource"]

    def post(key):
        return store.post(location["url"], location["signingOptions"] | {"key": key}, files={"file": CONTENT})

    keys = [f"{directory}/a b", "other/a", f"{directory}/../a"]
    assert [post(key).status_code for key in keys] == [204, 403, 400]
    assert [register(client, dataset(path, COLLECTION)).status_code for path in (directory, f"/{directory}/")] == [
        400,
        201,
    ]
    (member,) = retrieval(client, COLLECTION_ID)["retrievalPropertiesList"]
    assert sandbox.files(COLLECTION_ID) == {"a b": store.get(member["signedUrl"]).content} == {"a b": CONTENT}


def test_files_last_as_long_as_the_database(schemas, store, tmp_path):
    with Sandbox(schemas, tmp_path / "sandbox.db") as sandbox, Client(sandbox) as client:
        register(client, staged(client, store))
    with Sandbox(schemas, tmp_path / "sandbox.db") as sandbox:
        assert sandbox.file(FILE_ID) == CONTENT


def test_another_store_can_hold_the_files(schemas):
    class Store:
        def upload_url(self, file_source, seconds):
            return f"up:{file_source}:{seconds}"

        def persist(self, file_source):
            return file_source != "/absent"

        def download_url(self, file_source, seconds):
            return f"down:{file_source}"

    with Sandbox(schemas, store=Store(), url_seconds=5) as sandbox, Client(sandbox) as client:
        source = locate(client)["fileSource"]
        assert [register(client, dataset(each)).status_code for each in ("/absent", source)] == [400, 201]
        assert [f"up:{source}:5", retrieval(client)["signedUrl"]] == sandbox.signed_urls
        assert sandbox.signed_urls[1] == f"down:{source}"


def test_an_unknown_provider_is_refused():
    with pytest.raises(UsageError, match="Choose from AZURE"):
        Sandbox(provider="azure")
