"""A refused batch is narrowed down in few requests, and a fault that records share is met once."""

import pytest

from osdu_ingest.pacing.pacer import Pacer
from osdu_ingest.stages.save import saver
from osdu_ingest.testing import reference, well, wellbore
from tests.support.builders import OWNERS, STRANGERS, VIEWERS, acl, child_of, ids_of, legal, wells
from tests.support.faults import assert_written_once, load
from tests.support.loading import cli, codes, counts, write_json

ELSEWHERE = "data.default.viewers@elsewhere.example.com"


@pytest.fixture(autouse=True)
def strict(sandbox):
    sandbox.acl_domain, sandbox.groups = "opendes.example.com", {OWNERS, VIEWERS}
    sandbox.legal_tags = {"opendes-public"}


@pytest.fixture(autouse=True)
def full_batches(monkeypatch):
    """As later in a load, when the pacer has let them grow and narrowing one down costs most."""
    monkeypatch.setattr(saver, "write_pacer", lambda most, size: Pacer(most, size, 8, size, 10))


def only_cause(report):
    (cause,) = report.causes
    return cause.code, cause.records


@pytest.mark.parametrize("position", [0, 1, 137, 249, 250, 498, 499])
def test_one_refused_record_in_500_costs_at_most_20_more_writes(sandbox, position):
    records = wells(500)
    sandbox.refuse_ids = {records[position]["id"]}
    report = load(sandbox, records, concurrency=1)
    assert len(next(call for call in sandbox.calls if call.endpoint == "storage.write").ids) == 500
    assert codes(report) == {f"w{position}": ["storage-refused"]}
    assert_written_once(sandbox, set(ids_of(records)) - sandbox.refuse_ids)
    assert sandbox.count("storage.write") <= 1 + 20


@pytest.mark.parametrize("fault", [{"acl": acl(viewers=STRANGERS)}, {"legal": legal(countries=["XX"])}], ids=str)
def test_a_refusal_that_names_its_cause_costs_one_more_write(sandbox, fault):
    report = load(sandbox, [*wells(499), well("odd") | fault], concurrency=1)
    assert counts(report) == {"created": 499, "rejected": 1}
    assert sandbox.count("storage.write") == 2


@pytest.mark.parametrize(
    ("fault", "code", "named", "most_writes"),
    [
        ({"acl": acl(ELSEWHERE, ELSEWHERE)}, "invalid-acl", "elsewhere.example.com", 8),
        ({"acl": acl(viewers=ELSEWHERE)}, "invalid-acl", "elsewhere.example.com", 8),
        ({"acl": acl(viewers=STRANGERS)}, "invalid-acl", STRANGERS, 8),
        ({"legal": legal(countries=["XX"])}, "invalid-legal", "XX", 8),
        ({"legal": legal(["expired"])}, "invalid-legal", "expired", 0),
    ],
    ids=["domain", "one of two domains", "group", "country", "legal tag"],
)
def test_a_fault_of_all_records_is_met_once(sandbox, fault, code, named, most_writes):
    report = load(sandbox, wells(2000, **fault), batch_size=100)
    assert (report.exit_code, only_cause(report)) == (1, (code, 2000))
    assert named in report.causes[0].title
    assert sandbox.count("storage.write") <= most_writes


def test_a_legal_tag_that_only_storage_can_check_is_met_once(sandbox):
    no_legal_service = {"legal": f"{sandbox.url}/wrong"}
    report = load(sandbox, wells(1000, legal=legal(["expired"])), service_urls=no_legal_service, batch_size=50)
    assert only_cause(report) == ("invalid-legal", 1000)
    assert sandbox.count("storage.write") <= 8


@pytest.mark.parametrize("sort", ["domain", "owners"])
def test_a_fault_of_every_other_record_spares_the_others(sandbox, sort):
    good, bad = wells(500), wells(500, "bad", acl=acl(viewers=ELSEWHERE) if sort == "domain" else acl())
    if sort == "owners":
        sandbox.put(wells(500, "bad", acl=acl(owners=STRANGERS)))
    report = load(sandbox, [each for pair in zip(good, bad, strict=True) for each in pair], concurrency=1)
    assert counts(report) == {"created": 500, "rejected": 500}
    assert_written_once(sandbox, ids_of(good))
    assert sandbox.count("storage.write") <= 25


def test_records_that_each_have_a_fault_of_their_own(sandbox):
    records = [well(f"w{n}") | {"acl": acl(viewers=f"data.g{n}@opendes.example.com")} for n in range(499)]
    assert counts(load(sandbox, [*records, well("sound")], concurrency=1)) == {"created": 1, "rejected": 499}


def test_not_being_an_owner_is_met_once(sandbox):
    sandbox.put(wells(1000, acl=acl(owners=STRANGERS)))
    report = load(sandbox, wells(1000), batch_size=50)
    assert only_cause(report) == ("no-access", 1000)
    assert sandbox.count("storage.write") <= 8


def test_a_deleted_record_of_others_does_not_condemn_the_updates_beside_it(sandbox):
    theirs = well("theirs")
    sandbox.put([*wells(5), theirs | {"acl": acl(owners=STRANGERS)}])
    sandbox.delete(theirs["id"])
    report = load(sandbox, [*wells(5, tags={"new": "yes"}), theirs])
    assert counts(report) == {"updated": 5, "rejected": 1}
    assert codes(report) == {"theirs": ["no-access"]}


def test_a_missing_role_stops_the_command_and_rejects_nothing(sandbox, tmp_path):
    sandbox.can_write = False
    result = cli(sandbox, "run", write_json(tmp_path / "wells.json", wells(2000)))
    assert result.returncode == 3
    assert (result.stdout + result.stderr).count("service.storage.creator") == 1
    assert sandbox.count("storage.write") <= 2 * 8


def test_a_role_that_is_lost_midway_rejects_nothing(sandbox):
    class TakesTheRoleAway:
        def __contains__(self, _):
            sandbox.can_write = False
            return False

    sandbox.refuse_ids = TakesTheRoleAway()
    report = load(sandbox, wells(300), concurrency=1, batch_size=100)
    assert counts(report) == {"created": 100, "pending": 200}
    assert "service.storage.creator" in report.outage
    assert sandbox.count("storage.write") <= 10


def test_an_unexplained_refusal_of_everything_stops_the_load(sandbox):
    records = wells(2000)
    sandbox.refuse_ids = set(ids_of(records))
    report = load(sandbox, records, concurrency=1)
    assert report.exit_code == 3
    assert "refused by a policy" in report.outage
    assert sandbox.count("storage.write") < 120


@pytest.mark.parametrize("deleted", [False, True], ids=["live", "deleted"])
def test_a_hidden_record_is_neither_overwritten_nor_taken_for_a_missing_role(sandbox, deleted):
    hidden = well("hidden")
    sandbox.put([hidden | {"acl": acl(STRANGERS, STRANGERS)}])
    if deleted:
        sandbox.delete(hidden["id"])
    report = load(sandbox, [hidden, wellbore("bore", of=hidden), *wells(3)])
    assert codes(report) == {"hidden": ["no-access"], "bore": ["rejected-reference"]}
    assert_written_once(sandbox, ids_of(wells(3)))


def test_a_reference_to_a_hidden_record_is_not_called_missing(sandbox):
    sandbox.put([well("hidden") | {"acl": acl(STRANGERS, STRANGERS)}])
    assert codes(load(sandbox, wellbore("bore", of=well("hidden")))) == {"bore": ["no-access"]}


@pytest.mark.parametrize("batch_size", [1, 500])
def test_a_refused_record_takes_its_dependants_along_unless_it_is_stored(sandbox, batch_size):
    new, held = well("new"), well("held", Name="Changed")
    bore = wellbore("of-new", of=new)
    sandbox.put([well("held")])
    sandbox.refuse_ids = {new["id"], held["id"]}
    records = [well("further", Bore=reference(bore)), bore, wellbore("of-held", of=held), new, held]
    report = load(sandbox, records, batch_size=batch_size)
    refused, following = ["storage-refused"], ["rejected-reference"]
    assert codes(report) == {"new": refused, "held": refused, "of-new": following, "further": following}
    assert "refused by a policy" in report.rejected[0].findings[0].message
    assert counts(report) == {"created": 1, "rejected": 4}


def test_a_limit_on_requests_is_learnt(sandbox):
    sandbox.max_request_bytes = 20_000
    records = wells(3000)
    assert counts(load(sandbox, records, concurrency=1)) == {"created": 3000}
    assert_written_once(sandbox, ids_of(records))
    assert sum(call.status == 413 for call in sandbox.calls) <= 20


def test_a_limit_on_requests_also_splits_searches_and_reads(sandbox):
    sandbox.put(wells(200))
    sandbox.max_request_bytes = 1500
    assert counts(load(sandbox, [wellbore(f"b{n}", of=each) for n, each in enumerate(wells(200))])) == {"created": 200}


def test_records_that_no_request_can_hold_are_rejected_alone(sandbox):
    sandbox.max_request_bytes = 10_000
    large = [well(f"large{number}", Name="x" * 10_000) for number in range(60)]
    report = load(sandbox, [*large, *wells(40)], concurrency=1)
    assert only_cause(report) == ("limit-exceeded", 60)
    assert_written_once(sandbox, ids_of(wells(40)))


def test_a_record_that_storage_cannot_parse_is_rejected_and_is_no_outage(sandbox, provider):
    nothing_stored = {"records": [], "invalidRecords": [well("w")["id"]]}
    problem = {"type": "about:blank", "title": "Bad Request", "status": 400, "detail": "Failed to read request"}
    provider.answers = [(200, nothing_stored), (400, problem)]
    assert codes(load(sandbox, well("w"), service_urls={"storage": provider.url})) == {"w": ["storage-refused"]}


def test_a_firewall_that_objects_to_one_records_text_costs_only_that_record(sandbox):
    sandbox.firewall_text = "<script>"
    report = load(sandbox, [*wells(200), well("odd", Notes="<script>")])
    assert (report.exit_code, codes(report)) == (1, {"odd": ["storage-refused"]})
    assert "firewall" in report.rejected[0].findings[0].message
    assert load(sandbox, [*wells(200), well("odd", Notes="a script")]).ok


def test_a_gateway_that_lets_no_write_through_rejects_nothing(sandbox, provider):
    provider.answers = [(200, {"records": [], "invalidRecords": ids_of(wells(10))}), (403, "Forbidden")]
    report = load(sandbox, wells(10), service_urls={"storage": provider.url})
    assert (counts(report), "lets no write through" in report.outage) == ({"pending": 10}, True)


def test_a_parent_that_storage_does_not_see_yet_is_waited_for(sandbox):
    sandbox.fail("storage.write", "parent-not-yet", times=2)
    assert counts(load(sandbox, [well("parent"), child_of(well("parent"), "child")])) == {"created": 2}
    assert sum(call.status == 404 for call in sandbox.calls) == 2
