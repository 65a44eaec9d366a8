"""Neither Search, nor Legal, nor one record that cannot be read holds up a load."""

import pytest

from osdu_ingest.platform.services import Platform
from osdu_ingest.report.text import render_text
from osdu_ingest.sandbox import Faults
from osdu_ingest.state.meter import Meter
from osdu_ingest.testing import reference, well, wellbore
from tests.support.builders import wells
from tests.support.faults import load, touching_every_endpoint
from tests.support.loading import codes, counts, settings_for

pytestmark = pytest.mark.usefixtures("instant_waits")


def bores_of(records):
    return [wellbore(f"b{number}", of=each) for number, each in enumerate(records)]


@pytest.mark.parametrize("kind", ["throttle", "server-error", "gateway-page", "hang"])
@pytest.mark.parametrize("service", ["search", "legal"])
def test_an_outage_of_search_or_legal_is_soon_given_up_on_and_noted(sandbox, service, kind):
    records, expected = touching_every_endpoint(sandbox)
    sandbox.faults = Faults(rate=0, hang_seconds=0).fail(service, kind)
    report = load(sandbox, records)
    (note,) = report.notes
    assert (counts(report), report.outage) == (expected, None)
    assert service.capitalize() in note
    assert "Gave up after 5 s" in note
    assert note in render_text(report)


def test_search_is_not_asked_again_once_it_has_failed(sandbox):
    sandbox.missing_roles = {"search"}
    report = load(sandbox, well("hub", Wells=[*map(reference, wells(4000))]), concurrency=1)
    assert codes(report)["hub"][0] == "missing-reference"
    assert sandbox.count("search") <= 2


def test_an_outage_is_waited_out_for_one_source_only(sandbox, provider):
    provider.answers = [(503, {})]
    report = load(sandbox, *(f"{provider.url}/{number}.json" for number in range(5)))
    assert report.exit_code == 3
    assert {request.path for request in provider.requests} == {"/0.json"}


def test_a_plain_viewer_may_refer_to_an_older_version(sandbox):
    own = well("own")["acl"]
    target = well("target") | {"acl": own | {"owners": ["data.others@opendes.example.com"]}}
    sandbox.put([target])
    sandbox.put([target])
    older, latest = sandbox.versions(target["id"])
    sandbox.groups = {*own["owners"], *own["viewers"]}
    records = [well("older", Target=f"{target['id']}:{older}"), well("never", Target=f"{target['id']}:{latest + 1}")]
    assert codes(load(sandbox, records)) == {"never": ["missing-reference"]}
    assert any(call.endpoint == "storage.versions" and call.status == 403 for call in sandbox.calls)
    with Platform(settings_for(sandbox), Meter()) as platform:
        assert not platform.storage.is_hidden(target["id"])
        sandbox.groups = set()
        assert platform.storage.is_hidden(target["id"])


def test_a_damaged_record_satisfies_references_and_is_repaired_by_a_load(sandbox):
    sandbox.index_lag = 3600
    load(sandbox, wells(3))
    sandbox.damaged_ids = {well("w1")["id"]}
    assert counts(load(sandbox, bores_of(wells(3)))) == {"created": 3}
    assert load(sandbox, wells(3)).ids["updated"] == [well("w1")["id"]]


def test_a_firewall_that_blocks_one_id_in_searches_and_reads_costs_no_other_record(sandbox):
    sandbox.put(wells(40))
    sandbox.firewall_text = "Well:w17"
    assert counts(load(sandbox, wells(40))) == {"unchanged": 40}
    report = load(sandbox, bores_of(wells(40)))
    assert (counts(report), list(codes(report)), report.notes) == ({"created": 39, "rejected": 1}, ["b17"], [])


def test_a_reference_that_no_request_may_hold_is_blamed_on_the_firewall(sandbox, provider):
    blocked, open_way = (403, "<html>"), (200, {"records": []})
    provider.answers = [blocked, open_way, blocked, open_way]
    report = load(sandbox, wellbore("b", of=well("w")), service_urls={"storage": provider.url})
    assert codes(report) == {"b": ["no-access"]}
    assert "firewall" in report.rejected[0].findings[0].message


def test_a_firewall_that_blocks_every_id_stops_the_load(sandbox):
    sandbox.firewall_text = "opendes:"
    report = load(sandbox, bores_of(wells(40)))
    assert (counts(report), report.access_denied) == ({"pending": 40}, True)
    assert "firewall" in report.outage
    assert sandbox.count("search") + sandbox.count("storage.read") == 4
