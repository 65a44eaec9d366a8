import pytest

from tests.sandbox.client import refusal
from tests.support.builders import STRANGERS, VIEWERS, acl, well_id, well_with, wells

A, B = well_id("a"), well_id("b")


def test_ids_match_exactly(sandbox, client):
    sandbox.put([well_with("a"), well_with("b")])
    reply = client.search(A, B.upper(), f"{B}:", returnedFields=["id", "version", "data.Name"]).json()
    assert reply["results"] == [{"id": A, "version": sandbox.versions(A)[0], "data": {"Name": "A"}}]
    assert sandbox.calls[0].ids == (A, B.upper(), f"{B}:")


def test_hidden_and_deleted_records_look_absent(sandbox, client):
    sandbox.groups = {VIEWERS}
    sandbox.put([well_with("a", acl=acl(viewers=STRANGERS)), well_with("b")])
    sandbox.delete(B)
    assert client.found(A, B) == []


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("*:*:MASTER-DATA--Well:*", [A]),
        (["x:y:z:1.0.0", "example:*:*:1.*.*"], [A]),
        ("x:y:z:1.0.0", []),
        ("*:*:*:*,system-meta-data:*:*:*", [A, B]),
        ("*:*:*:*", [A]),
    ],
)
def test_kinds_narrow_the_query(sandbox, client, kind, expected):
    sandbox.put([well_with("a"), well_with("b", kind="system-meta-data:s:t:1.0.0")])
    assert client.found(A, B, kind=kind) == expected


def test_the_limit_is_10_by_default_and_silently_cut_to_1000(sandbox, client):
    sandbox.put(wells(10_001))
    assert [len(client.found(limit=limit)) for limit in (0, 5000)] == [10, 1000]
    assert [client.search(trackTotalCount=track).json()["totalCount"] for track in (False, True)] == [10_000, 10_001]


def test_a_query_holds_1024_clauses_at_most(client):
    assert [client.search(*range(count)).status_code for count in (1024, 1025)] == [200, 400]


@pytest.mark.parametrize(
    "body", [{"kind": ""}, {"offset": 9995}, {"query": "data.Name:A"}, {"query": 'id:"'}, {"query": 'id:("a" AND "b")'}]
)
def test_bad_queries(client, body):
    assert refusal(client.search(**body)) == (400, "Bad Request")


def test_search_lags_behind_writes_updates_and_deletes(sandbox, client):
    client.write(well_with("a"), well_with("b"))
    sandbox.index_lag = 3600
    client.write(well_with("a"), well_with("new"))
    sandbox.delete(B)
    sandbox.put([well_with("seeded")])

    def indexed():
        return {hit["id"]: hit["version"] for hit in client.search().json()["results"]}

    assert indexed() == {each: sandbox.versions(each)[0] for each in (A, B, well_id("seeded"))}
    sandbox.index_lag = 0
    assert indexed() == {each: record["version"] for each, record in sandbox.records().items()}
