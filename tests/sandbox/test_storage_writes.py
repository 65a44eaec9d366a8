import json
import re

import pytest

from tests.sandbox.client import STORAGE, refusal
from tests.support.builders import OWNERS, STRANGERS, VIEWERS, acl, legal, well_id, well_with, wells


def test_a_write_gives_one_version_and_keeps_the_order(sandbox, client):
    response = client.write(well_with("b"), well_with("a"))
    ids = [well_id("b"), well_id("a")]
    (version,) = sandbox.versions(ids[0])
    assert response.status_code == 201
    assert response.json() == {
        "recordCount": 2,
        "recordIds": ids,
        "skippedRecordIds": [],
        "recordIdVersions": [f"{each}:{version}" for each in ids],
    }
    assert sandbox.writes == [ids]


def test_storage_adds_and_drops_keys(sandbox, client):
    data = {"Empty": None, "Big": 2**70 + 1}
    client.write(well_with(data=data, version=5, comment="lost", tags={"n": 1, "s": "x"}))
    stored = sandbox.records()[well_id("a")]
    assert stored.pop("version") > 5
    assert stored.pop("createTime").endswith("Z")
    assert stored.pop("createUser")
    assert stored == well_with(data=data, legal=legal() | {"status": "compliant"}, tags={"n": "1", "s": "x"})


def test_an_update_replaces_the_record_revives_it_and_keeps_its_creator(sandbox, client):
    client.put(f"{STORAGE}/records", json=[well_with(tags={"a": "b"})], headers={"on-behalf-of": "ann@example.com"})
    assert client.post(f"{STORAGE}/records/{well_id('a')}:delete").status_code == 204
    assert sandbox.records() == {}
    client.write(well_with(kind="x:y:z:2.0.0"))
    stored = sandbox.records()[well_id("a")]
    assert (stored["kind"], stored["createUser"], "tags" in stored) == ("x:y:z:2.0.0", "ann@example.com", False)
    assert len(sandbox.versions(well_id("a"))) == 2


def test_a_record_without_an_id_is_duplicated_by_a_resend(sandbox, client):
    client.write(well_with(id=None))
    client.write(well_with(id=None))
    first, _ = sandbox.records()
    assert re.fullmatch(well_id("[0-9a-f]{32}"), first)


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"id": "opendes:x:é"}, "Not a valid record id. Found: opendes:x:é"),
        ({"id": "opendes:x:a\n"}, "Not a valid record id"),
        ({"kind": "a:b:c"}, "Not a valid record kind. Found: a:b:c"),
        ({"kind": None}, "must not be null"),
        ({"data": {}}, "Record data cannot be empty"),
        ({"acl": {"owners": [OWNERS]}}, "Record acl.viewers cannot be empty"),
        ({"acl": {"viewers": [VIEWERS], "owners": []}}, "Record acl.owners cannot be empty"),
        ({"acl": acl(viewers="users@a.com")}, "Invalid group name 'users@a.com'"),
        ({"legal": legal(tags=[])}, "Record legaltags cannot be empty"),
        ({"legal": legal(countries=[])}, "Record otherRelevantDataCountries cannot be empty"),
        ({"ancestry": {}}, "Invalid payload."),
        ({"ancestry": {"parents": ["opendes:x:a"]}}, "Invalid parent record format: 'opendes:x:a'"),
        ({"ancestry": {"parents": ["opendes:x:a:b"]}}, "Invalid parent record version: 'opendes:x:a:b'"),
    ],
)
def test_a_malformed_record_refuses_the_whole_request(sandbox, client, changes, error):
    response = client.write(well_with("good"), well_with(**changes))
    assert refusal(response) == (400, "Validation error.")
    (message,) = json.loads(response.json()["message"])["errors"]
    assert message.startswith(error)
    assert sandbox.records() == {}


@pytest.mark.parametrize(("count", "status"), [(0, 400), (500, 201), (501, 400)])
def test_a_request_holds_1_to_500_records(client, count, status):
    assert client.write(*wells(count)).status_code == status


@pytest.mark.parametrize(
    "changes", [{"id": "OPENDES:t:x:"}, {"id": "opendes:t:" + "x" * 502}, {"ancestry": {"parents": []}}]
)
def test_odd_records_that_pass(client, changes):
    assert client.write(well_with(**changes)).status_code == 201


def test_unreadable_json_gets_a_problem_body(client):
    response = client.write(well_with(acl=acl() | {"editors": []}))
    assert (response.status_code, response.json()["title"]) == (400, "Bad Request")
    assert client.put(f"{STORAGE}/records", data="[]").status_code == 415


def test_refusals_come_in_storage_s_order(sandbox, client):
    sandbox.acl_domain, sandbox.groups = "opendes.example.com", {VIEWERS, OWNERS}
    sandbox.legal_tags, sandbox.refuse_ids = {"opendes-public"}, {well_id("policy")}
    sandbox.put(
        [
            well_with("good"),
            well_with("hidden", acl=acl(STRANGERS, STRANGERS)),
            well_with("theirs", acl=acl(owners=STRANGERS)),
        ]
    )
    offenders = [
        (well_with("form", data={}), 400, "Validation error.", "cannot be empty"),
        (well_with("good"), 400, "Bad request", f"Id: {well_id('good')}"),
        (well_with(id="other:t:x"), 400, "Invalid record id", "'other:t:x' does not follow the naming convention"),
        (well_with("x" * 500), 400, "Invalid record id", "size convention"),
        (
            well_with("domain", acl=acl(viewers="data.a@other.com")),
            400,
            "Invalid ACL",
            "Acl not match with tenant or domain",
        ),
        (
            well_with("orphan", ancestry={"parents": ["opendes:t:x:1"]}),
            404,
            "Record not found",
            "recordId=opendes:t:x,",
        ),
        (
            well_with("v", ancestry={"parents": [well_id("good:1")]}),
            404,
            "RecordMetadata version not found",
            "version 1",
        ),
        (well_with("hidden"), 403, "Access denied", "not authorized to perform"),
        (well_with("tag", legal=legal(tags=["expired"])), 400, "Invalid legal tags", "Invalid legal tags: expired"),
        (well_with("uk", legal=legal(countries=["UK"])), 400, "Invalid other relevant data countries", "'UK'"),
        (well_with("theirs"), 403, "User Unauthorized", "not authorized to update"),
        (well_with("policy"), 400, "Bad request", "refused by a policy"),
        (
            well_with("group", acl=acl(viewers=STRANGERS)),
            400,
            "Error on writing record",
            f'Could not find group "{STRANGERS}".',
        ),
    ]
    for first, (_, status, reason, text) in enumerate(offenders):
        response = client.write(well_with("good"), *(record for record, *_ in offenders[first:]))
        assert refusal(response) == (status, reason)
        assert text in response.json()["message"]
    assert sandbox.writes == []


def test_the_root_group_may_write_anything(sandbox, client):
    sandbox.groups = {"users.data.root@opendes.example.com"}
    sandbox.put([well_with()])
    assert client.write(well_with(acl=acl(viewers=STRANGERS))).status_code == 201


def test_a_missing_role_and_a_byte_limit(sandbox, client):
    sandbox.max_request_bytes = 1000
    assert [client.write(*wells(count)).status_code for count in (1, 10)] == [201, 413]
    sandbox.can_write = False
    assert refusal(client.write(well_with())) == (403, "Access denied")


def test_a_parent_must_be_stored_earlier_and_passes_on_its_legal_block(sandbox, client):
    parent = well_with("parent", legal=legal(["from-parent"], ["US"]))
    assert client.write(parent, well_with(ancestry={"parents": [well_id("parent:1")]})).status_code == 404
    parents = client.write(parent).json()["recordIdVersions"]
    client.write(parent)
    client.write(well_with(legal=legal(tags=[]), ancestry={"parents": parents}))
    assert sandbox.records()[well_id("a")]["legal"] == legal(["from-parent"], ["NO", "US"]) | {"status": "compliant"}


@pytest.mark.parametrize(
    ("changes", "skipped"),
    [
        ({}, True),
        ({"kind": "x:y:z:2.0.0"}, True),
        ({"data": {"A": 1, "B": 2, "C": None}}, True),
        ({"data": {"B": 2, "A": 1}}, False),
        ({"data": {"A": 1.0, "B": 2}}, False),
        ({"tags": {"a": "b"}}, False),
    ],
)
def test_what_skipdupes_compares(client, changes, skipped):
    record = well_with(data={"A": 1, "B": 2})
    client.write(record)
    reply = client.write(record | changes, skipdupes="true").json()
    ids = [record["id"]]
    assert (reply["skippedRecordIds"], reply["recordIds"]) == ((ids, None) if skipped else ([], ids))


def test_skipdupes_leaves_a_deleted_record_deleted(sandbox, client):
    client.write(well_with())
    sandbox.delete(well_id("a"))
    assert client.write(well_with(), skipdupes="true").json()["recordCount"] == 1
    assert sandbox.records() == {}


def test_a_crashing_id_fails_its_whole_request(sandbox, client):
    sandbox.crash_ids = {well_id("b")}
    assert client.write(well_with("a"), well_with("b")).status_code == 500
    assert sandbox.records() == {}
