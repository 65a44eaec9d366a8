"""References under a lagging index, to older versions, in cycles and in ancestry."""

import pytest

from osdu_ingest.testing import reference, well, wellbore
from tests.support.builders import child_of, ids_of, legal, wells
from tests.support.faults import assert_written_once, load
from tests.support.loading import codes, counts


def ring(size):
    return [well(f"w{number}", Next=reference(well(f"w{(number + 1) % size}"))) for number in range(size)]


def test_a_record_that_is_not_indexed_yet_is_found(sandbox):
    sandbox.index_lag = 3600
    load(sandbox, well("w"))
    assert counts(load(sandbox, wellbore("b", of=well("w")))) == {"created": 1}


@pytest.mark.parametrize(("endpoint", "kind"), [("search", "partial-search"), ("storage.read", "unlisted-ids")])
def test_answers_with_gaps_make_nothing_missing_and_nothing_present(sandbox, endpoint, kind):
    sandbox.index_lag = 3600 if endpoint == "storage.read" else 0
    load(sandbox, wells(30))
    sandbox.fail(endpoint, kind)
    report = load(sandbox, [wellbore(f"b{number}", of=each) for number, each in enumerate(wells(31))])
    assert codes(report) == {"b30": ["missing-reference"]}


def test_a_search_that_takes_few_clauses_is_asked_in_parts(sandbox):
    sandbox.put(wells(300))
    sandbox.max_clauses = 64
    assert counts(load(sandbox, well("hub", Wells=[*map(reference, wells(300))]))) == {"created": 1}


@pytest.mark.parametrize("lag", [0, 3600])
def test_any_version_that_storage_has_satisfies_a_reference(sandbox, lag):
    target = well("target")
    sandbox.put([target])
    sandbox.index_lag = lag
    load(sandbox, well("target", Name="Changed"))
    older, latest = sandbox.versions(target["id"])
    versions = {"older": older, "latest": latest, "never": latest + 1}
    report = load(sandbox, [well(key, Target=f"{target['id']}:{version}") for key, version in versions.items()])
    assert codes(report) == {"never": ["missing-reference"]}


def test_a_version_of_a_deleted_record_is_missing(sandbox):
    target = well("target")
    sandbox.put([target])
    (version,) = sandbox.versions(target["id"])
    sandbox.delete(target["id"])
    assert codes(load(sandbox, well("w", Target=f"{target['id']}:{version}"))) == {"w": ["missing-reference"]}


@pytest.mark.parametrize("size", [2, 500])
def test_a_cycle_goes_out_in_one_request(sandbox, size):
    assert counts(load(sandbox, ring(size), batch_size=1)) == {"created": size}
    assert len(sandbox.writes) == 1


def test_a_cycle_beyond_one_request_loads_by_the_remedy_that_it_is_given(sandbox):
    report = load(sandbox, [*ring(501), well("apart"), wellbore("bore", of=well("w0"))])
    assert counts(report) == {"created": 1, "rejected": 502}
    assert "once without the references" in report.rejected[0].findings[0].hint
    assert counts(load(sandbox, wells(501))) == {"created": 501}
    assert counts(load(sandbox, ring(501))) == {"updated": 501}


def test_a_long_cycle_is_cut_at_a_record_that_is_stored(sandbox):
    sandbox.put([well("w600")])
    assert counts(load(sandbox, ring(1200))) == {"created": 1199, "updated": 1}
    place = {record_id: number for number, write in enumerate(sandbox.writes) for record_id in write}
    ids = ids_of(ring(1200))
    assert all(place[ids[number]] <= place[ids[number - 1]] for number in range(1200) if number != 600)


def test_one_refused_record_keeps_its_whole_cycle_out(sandbox):
    sandbox.refuse_ids = {well("w1")["id"]}
    assert counts(load(sandbox, [*ring(3), well("apart")])) == {"created": 1, "rejected": 3}
    assert list(sandbox.records()) == [well("apart")["id"]]


def test_a_refusal_at_the_root_of_a_deep_chain_reaches_its_end(sandbox):
    chain = [well("w0"), *(well(f"w{n}", Before=reference(well(f"w{n - 1}"))) for n in range(1, 3000))]
    sandbox.refuse_ids = {chain[0]["id"]}
    report = load(sandbox, chain)
    assert [(cause.records, cause.dependants) for cause in report.causes] == [(3000, 2999)]
    assert sandbox.count("storage.write") <= 10


@pytest.fixture
def family():
    parent = well("parent") | {"legal": legal(["of-parent"], ["GB"])}
    child = child_of(parent, "child")
    return [child_of(child, "grandchild") | {"legal": {"otherRelevantDataCountries": ["NO"]}}, child, parent]


@pytest.mark.parametrize("lost_replies", [0, 3])
def test_children_get_their_parents_versions_and_inherit_without_being_rewritten(sandbox, family, lost_replies):
    sandbox.fail("storage.write", "lost-reply", times=lost_replies)
    assert counts(load(sandbox, family)) == {"created": 3}
    grandchild, child, parent = (sandbox.records()[each["id"]] for each in family)
    assert child["ancestry"] == {"parents": [f"{parent['id']}:{parent['version']}"]}
    assert grandchild["ancestry"] == {"parents": [f"{child['id']}:{child['version']}"]}
    assert set(grandchild["legal"]["legaltags"]) == {"of-parent", "opendes-public"}
    assert counts(load(sandbox, family)) == {"unchanged": 3}
    assert_written_once(sandbox, ids_of(family))


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_new_version_of_a_parent_moves_its_descendants_on(sandbox, family, dry_run):
    load(sandbox, family)
    family[-1]["data"]["Name"] = "Changed"
    assert counts(load(sandbox, family, dry_run=dry_run)) == {"updated": 3}


def test_a_child_of_a_rejected_parent_gets_the_version_that_is_stored(sandbox):
    parent = well("parent", SpudDate="never")
    sandbox.put([well("parent")])
    assert counts(load(sandbox, [parent, child_of(parent, "child")])) == {"created": 1, "rejected": 1}
    (version,) = sandbox.versions(parent["id"])
    assert sandbox.records()[well("child")["id"]]["ancestry"] == {"parents": [f"{parent['id']}:{version}"]}


def test_a_child_of_a_version_on_the_platform_is_not_rewritten(sandbox):
    parent = well("parent") | {"legal": legal(["of-parent"])}
    sandbox.put([parent])
    child = child_of(parent, "child", *sandbox.versions(parent["id"]))
    assert [counts(load(sandbox, child)) for _ in range(2)] == [{"created": 1}, {"unchanged": 1}]


def test_ancestry_that_no_order_can_satisfy(sandbox):
    sandbox.put([well("outside")])
    parent = well("parent", Child=reference(well("in-cycle")))
    records = [child_of(well("outside"), "no-version"), child_of(well("own"), "own"), child_of(parent, "in-cycle")]
    assert codes(load(sandbox, [*records, parent])) == {
        **{key: ["invalid-ancestry"] for key in ("no-version", "own", "in-cycle")},
        "parent": ["rejected-reference"],
    }
