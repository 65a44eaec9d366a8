import pytest

from tests.sandbox.client import STORAGE
from tests.support.builders import OWNERS, STRANGERS, VIEWERS, acl, ids_of, well_id, well_with, wells


def delete(client, ids):
    return client.post(f"{STORAGE}/records/delete", json=ids)


def test_a_bulk_delete_can_be_repeated_and_adds_no_version(sandbox, client):
    sandbox.put(records := wells(2))
    assert [delete(client, ids_of(records)).status_code for _ in range(2)] == [204, 204]
    assert (sandbox.records(), sandbox.version_count) == ({}, 2)


def test_a_single_delete_cannot_be_repeated(sandbox, client):
    sandbox.put([well_with()])
    assert [client.post(f"{STORAGE}/records/{well_id('a')}:delete").status_code for _ in range(2)] == [204, 404]


def test_207_names_what_is_left_while_the_rest_goes(sandbox, client):
    sandbox.put([well_with("ours"), well_with("theirs", acl=acl(owners=STRANGERS))])
    sandbox.groups = [OWNERS, VIEWERS]
    response = delete(client, [well_id(key) for key in ("ours", "theirs", "absent")])
    left = {each["notDeletedRecordId"]: each["message"] for each in response.json()}
    assert (response.status_code, len(left), list(sandbox.records())) == (207, 2, [well_id("theirs")])
    assert "not authorized" in left[well_id("theirs")]
    assert "not found" in left[well_id("absent")]


@pytest.mark.parametrize("others", [["other:master-data--Well:b"], ids_of(wells(500))], ids=["partition", "too many"])
def test_a_wrong_request_deletes_nothing(sandbox, client, others):
    sandbox.put([well_with()])
    assert (delete(client, [well_id("a"), *others]).status_code, len(sandbox.records())) == (400, 1)
