import pytest

from tests.sandbox.client import STORAGE, refusal
from tests.support.builders import STRANGERS, VIEWERS, acl, well_id, well_with

IDS = LIVE, DELETED, HIDDEN, ABSENT = [well_id(key) for key in ("live", "deleted", "hidden", "absent")]


@pytest.fixture(autouse=True)
def records(sandbox):
    sandbox.groups = {VIEWERS}
    sandbox.put([well_with("live"), well_with("deleted"), well_with("hidden", acl=acl(viewers=STRANGERS))])
    sandbox.delete(DELETED)


def test_a_query_lists_a_forbidden_id_nowhere(sandbox, client):
    assert client.read(*IDS).json() == {
        "records": [sandbox.records()[LIVE]],
        "invalidRecords": [DELETED, ABSENT],
        "retryRecords": [],
    }


def test_a_batch_query_counts_a_forbidden_id_as_not_found(client):
    reply = client.post(f"{STORAGE}/query/records:batch", json={"records": IDS}).json()
    assert ([record["id"] for record in reply["records"]], reply["notFound"]) == ([LIVE], [DELETED, HIDDEN, ABSENT])


@pytest.mark.parametrize(("path", "limit"), [("records", 100), ("records:batch", 20)])
def test_limits_on_ids(client, path, limit):
    def status(count):
        ids = [well_id(number) for number in range(count)]
        return client.post(f"{STORAGE}/query/{path}", json={"records": ids}).status_code

    assert [status(0), status(limit), status(limit + 1)] == [400, 200, 400]


def test_a_malformed_id_fails_the_query(client):
    assert refusal(client.read(LIVE, "no id")) == (400, "Validation error.")


@pytest.mark.parametrize(("attributes", "data"), [(["data.A"], {"A": 1}), (["data.X"], {}), (["id"], {"A": 1, "B": 2})])
def test_attributes_trim_data_only(sandbox, client, attributes, data):
    sandbox.put([well_with("live", data={"A": 1, "B": 2})])
    assert client.read(LIVE, attributes=attributes).json()["records"] == [sandbox.records()[LIVE] | {"data": data}]


def test_only_the_query_turns_big_integers_into_doubles(sandbox, client):
    numbers = [2**63 - 1, 2**70 + 1]
    sandbox.put([well_with("live", data={"N": numbers})])
    assert client.read(LIVE).json()["records"][0]["data"]["N"] == [2**63 - 1, float(2**70)]
    assert client.get(f"{STORAGE}/records/{LIVE}").json()["data"]["N"] == numbers


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (ABSENT, (404, "Record not found")),
        (DELETED, (404, "Record not found")),
        (f"{LIVE}/1", (404, "Record version not found")),
        (HIDDEN, (403, "Access denied")),
        ("other:t:x", (400, "Invalid record ID")),
    ],
)
def test_refusals_of_a_single_read(client, path, expected):
    assert refusal(client.get(f"{STORAGE}/records/{path}")) == expected


def test_versions_are_listed_oldest_first_even_when_deleted(sandbox, client):
    sandbox.groups = None
    sandbox.put([well_with("live", data={"Name": "B"})])
    versions = client.get(f"{STORAGE}/records/versions/{LIVE}").json()["versions"]
    assert [client.get(f"{STORAGE}/records/{LIVE}/{each}").json()["data"]["Name"] for each in versions] == ["A", "B"]
    assert len(client.get(f"{STORAGE}/records/versions/{DELETED}").json()["versions"]) == 1


def test_a_percent_sign_in_an_id_must_be_encoded(sandbox, client):
    sandbox.put([well_with("m%2Fs")])
    assert client.get(f"{STORAGE}/records/{well_id('m%252Fs')}").json()["id"] == well_id("m%2Fs")
    assert not client.get(f"{STORAGE}/records/{well_id('m%2Fs')}").ok


def test_a_plain_viewer_may_not_list_versions(client):
    assert refusal(client.get(f"{STORAGE}/records/versions/{LIVE}")) == (403, "Access denied")


def test_an_old_version_has_only_its_own_data_and_meta(sandbox, client):
    sandbox.put([well_with("live", tags={"Stage": "old"}, meta=[{"kind": "Unit"}])])
    old = sandbox.records()[LIVE]
    present = {"kind": "osdu:wks:master-data--Well:9.0.0", "acl": {"viewers": [VIEWERS], "owners": [VIEWERS]}}
    sandbox.put([well_with("live", data={"Name": "B"}) | present])
    del old["tags"]
    assert client.get(f"{STORAGE}/records/{LIVE}/{old['version']}").json() == old | present


def test_a_damaged_record_cannot_be_read_until_it_is_written(sandbox, client):
    sandbox.groups, sandbox.damaged_ids = None, {LIVE}
    assert client.read(LIVE).json() == {"records": [], "invalidRecords": [], "retryRecords": [LIVE]}
    assert client.get(f"{STORAGE}/records/{LIVE}").status_code == 422
    client.write(well_with("live"))
    assert client.get(f"{STORAGE}/records/{LIVE}").status_code == 200
