import pytest
import requests

from osdu_ingest.errors import UsageError
from osdu_ingest.sandbox import Faults
from tests.support.builders import well_id, well_with, wells


@pytest.mark.parametrize(
    ("kind", "statuses", "content_type"),
    [
        ("throttle", {429}, "application/json"),
        ("server-error", {500, 502, 503, 504}, "application/json"),
        ("gateway-page", {200, 502}, "text/html"),
        ("too-large", {413}, "application/json"),
    ],
)
def test_faults_that_store_nothing(sandbox, client, kind, statuses, content_type):
    sandbox.fail("storage.write", kind)
    responses = [client.write(*wells(2)) for _ in range(30)]
    assert {response.status_code for response in responses} == statuses
    assert {response.headers["Content-Type"] for response in responses} == {content_type}
    assert sandbox.records() == {}


@pytest.mark.parametrize(("kind", "writes"), [("hang", []), ("lost-reply", [[well_id("a")]])])
def test_faults_that_break_the_connection(sandbox, client, kind, writes):
    sandbox.faults = Faults(rate=1, kinds=[kind], hang_seconds=0.01)
    with pytest.raises(requests.ConnectionError):
        client.write(well_with())
    assert sandbox.writes == writes
    assert [(call.fault, call.status, call.ids) for call in sandbox.calls] == [(kind, 0, (well_id("a"),))]


def test_a_partial_write_stores_a_prefix(sandbox, client):
    sandbox.fail("storage.write", "partial-write")
    assert client.write(*wells(10, prefix="")).status_code == 500
    (stored,) = sandbox.writes
    assert 0 < len(stored) < 10
    assert stored == list(sandbox.records()) == [well_id(number) for number in range(len(stored))]


def test_answers_that_leave_ids_out(sandbox, client):
    sandbox.put([well_with()])
    sandbox.faults = Faults(rate=1, kinds=["partial-search", "unlisted-ids"])
    assert client.found(well_id("a")) == []
    assert client.read(well_id("a")).json() == {"records": [], "invalidRecords": [], "retryRecords": []}


def test_a_fault_strikes_only_where_it_has_a_meaning(sandbox, client):
    sandbox.faults = Faults(rate=1, kinds=["too-large", "token-expiry", "partial-search", "unlisted-ids"])
    assert (client.write(well_with()).status_code, sandbox.calls[0].fault) == (201, None)


def test_an_expired_token_stays_refused_until_it_is_renewed(sandbox, client):
    client.use(client.grant(sandbox).json()["access_token"])
    sandbox.fail("search", "token-expiry", times=1)
    assert [client.search().status_code for _ in range(2)] == [401, 401]
    client.use(client.grant(sandbox).json()["access_token"])
    assert client.search().status_code == 200


def test_a_script_counts_the_calls_of_its_endpoint(sandbox, client):
    sandbox.fail("search", "throttle", times=2, after=1)
    assert client.write(well_with()).status_code == 201
    assert [client.search().status_code for _ in range(4)] == [200, 429, 429, 200]


def test_an_outage_lasts_until_recovery(sandbox, client):
    sandbox.fail(None, "throttle")
    assert [client.search().status_code, client.write(well_with()).status_code] == [429, 429]
    sandbox.recover()
    assert client.search().status_code == 200


def test_a_seed_repeats_its_schedule_up_to_the_limit(sandbox, client):
    def schedule(**options):
        sandbox.faults = Faults(rate=0.5, kinds=["throttle"], **options)
        return [client.search().status_code for _ in range(20)]

    assert schedule(seed=1) == schedule(seed=1) != schedule(seed=2)
    assert schedule(limit=3).count(429) == 3
    assert set(schedule(endpoints=["legal"])) == {200}


def test_a_misspelt_name_is_refused(sandbox):
    with pytest.raises(UsageError, match="outage"):
        Faults(kinds=["outage"])
    with pytest.raises(UsageError, match="Choose from"):
        sandbox.fail("storage.put", "hang")


@pytest.mark.parametrize("kind", ["not-indexed", "partial-write"])
def test_search_misses_a_failed_write_until_it_is_written_again(sandbox, client, kind):
    def indexed():
        return [hit["version"] for hit in client.search(well_id("a")).json()["results"]]

    client.write(well_with())
    sandbox.fail("storage.write", kind, times=1)
    assert client.write(well_with()).json()["code"] == 500
    first, _ = sandbox.versions(well_id("a"))
    assert indexed() == [first]
    client.write(well_with())
    assert indexed() == sandbox.versions(well_id("a"))[2:]


def test_a_dripping_reply_comes_a_byte_at_a_time(sandbox, client):
    whole = client.search().content
    sandbox.faults = Faults(rate=1, kinds=["drip"], hang_seconds=0.001)
    assert client.search().content == whole
    sandbox.faults.hang_seconds = 0.5
    with client.get("/api/search/v2/info", stream=True) as response:
        assert response.raw.read1() == b"{"


def test_a_stored_parent_is_not_found_yet(sandbox, client):
    sandbox.fail("storage.write", "parent-not-yet", times=1)
    child = well_with("b", ancestry={"parents": client.write(well_with("a")).json()["recordIdVersions"]})
    refused = client.write(child)
    assert (refused.status_code, f"recordId={well_id('a')}," in refused.text) == (404, True)
    assert client.write(child).status_code == 201


def test_a_firewall_stops_requests_that_hold_its_text(sandbox, client):
    sandbox.firewall_text = "Blocked"
    refused = client.write(well_with(data={"Name": "Blocked well"}))
    assert (refused.status_code, refused.headers["Content-Type"], sandbox.records()) == (403, "text/html", {})
    assert client.write(well_with()).status_code == 201
