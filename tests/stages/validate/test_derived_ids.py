"""Records with a surrogate key or no id."""

import copy
import hashlib
import json
import random

import pytest

from harness.paths import SAMPLE_SCHEMAS
from osdu_ingest import validate
from osdu_ingest.testing import manifest, record, reference, well, wellbore, work_product
from tests.support.loading import counts, load


def derived(*records):
    report = validate(manifest(*records), schemas=SAMPLE_SCHEMAS, partition="opendes")
    return {(each.surrogate_key or "").removeprefix("surrogate-key:"): each.id for each in report.derived_ids}


def cycle():
    site = well("surrogate-key:well", MainWellboreID="surrogate-key:bore")
    return [site, wellbore("surrogate-key:bore", site)]


def test_vectors_that_no_release_may_change():
    rich = record(
        "master-data--Well",
        None,
        {"Name": "Bjørn \U0001f6e2", "Depth": 1.5e-7, "Big": 2**70, "List": [None, True, {"b": 1, "a": 2.0}]},
        meta=[{"kind": "Unit"}],
        ancestry={"parents": ["opendes:master-data--Well:p:12"]},
    )
    assert derived(rich, *work_product("a"), *cycle(), well("surrogate-key:one"), well("surrogate-key:two")) == {
        "": "opendes:master-data--Well:51a4d02bcf0a19ded4ed211c5a6aebcb",
        "well": "opendes:master-data--Well:612fde044937abaa7f973d8db99f2600",
        "bore": "opendes:master-data--Wellbore:762a55f833f0ad44f1435b4bfafd8d38",
        "one": "opendes:master-data--Well:e8a842b94eaeccd40325b262e8a5a352",
        "two": "opendes:master-data--Well:bb3511df8d1c11344687871a77f772c0",
        "file": "opendes:dataset--File.Generic:d1386d87bad5365b6daf0589bf2a151f",
        "log": "opendes:work-product-component--WellLog:43d24085b225b9bcd3e2dfcea324b6ac",
        "product": "opendes:work-product--WorkProduct:9e2cd8664a50f00700a4719bff57fb04",
    }


@pytest.mark.parametrize("spelling", ["<namespace>", "opendes"])
def test_the_namespace_placeholder_counts_as_the_partition_even_in_free_text_and_keys(spelling):
    # The placeholder sorts before "Name" and the partition after it.
    data = {"Name": f"{spelling}urn:x</namespace>", spelling: 1, "a": [f"in {spelling}"]}
    assert derived(record("master-data--Well", None, data, meta=[{"name": spelling}])) == {
        "": "opendes:master-data--Well:d8fb9fc668f9d54130307158ad3f2c49"
    }


def test_a_surrogate_key_may_hold_the_namespace_placeholder():
    site, plain = well("surrogate-key:<namespace>-1"), well("surrogate-key:1")
    assert list(derived(site, wellbore(None, site)).values()) == list(derived(plain, wellbore(None, plain)).values())


def test_a_record_that_names_no_key_comes_before_its_equal_that_does():
    site = well("surrogate-key:site")
    by_id = wellbore("surrogate-key:by-id", {"id": derived(site)["site"]})
    assert derived(site, wellbore("surrogate-key:by-key", site), by_id)["by-id"] == derived(by_id)["by-id"]


def test_records_that_wait_as_text_are_stored_like_any_others(sandbox):
    records = [*work_product("a"), *cycle(), well(None), well("named")]
    bulky = well("bulky", Name="x" * 2**21, Of="surrogate-key:well")
    assert counts(load(sandbox, [bulky, *records])) == {"created": 8}
    assert counts(load(sandbox, records)) == {"unchanged": 7}


def test_the_derivation_by_hand():
    def digest(value):
        return hashlib.sha256(json.dumps(value, separators=(",", ":")).encode()).hexdigest()

    content = digest(["master-data--Well", {"Name": "Well"}, None, None])
    assert derived(well(None)) == {"": f"opendes:master-data--Well:{digest([digest([[content, []]]), 0, 0])[:32]}"}


def as_the_workflow_service_passes_it(value, chance):
    if isinstance(value, dict):
        keys = chance.sample(
            [key for key in value if value[key] is not None], sum(v is not None for v in value.values())
        )
        return {key: as_the_workflow_service_passes_it(value[key], chance) for key in keys}
    if isinstance(value, list):
        return [as_the_workflow_service_passes_it(item, chance) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


@pytest.mark.parametrize("seed", range(25))
def test_any_route_gives_the_same_distinct_ids(seed):
    chance = random.Random(seed)
    keys = [f"surrogate-key:{number}" for number in range(chance.randint(2, 9))]
    # Few distinct contents, so that equal records and symmetric cycles are common.
    records = [
        well(key, Depth=1.0, Unset=None, **{name: chance.choice(keys) for name in "AB" if chance.random() < 0.5})
        for key in keys
    ]
    ids = derived(*records)
    assert len(set(ids.values())) == len(keys)
    assert derived(*as_the_workflow_service_passes_it(records, chance)) == ids


def test_access_tags_and_the_names_of_keys_play_no_part():
    records = [*work_product("a"), *cycle()]
    other = json.loads(json.dumps(records).replace("surrogate-key:", "surrogate-key:x-").replace("public", "private"))
    for each in other:
        each |= {"tags": {"a": "b"}, "meta": [], "acl": {role: ["data.x@y.com"] for role in ("owners", "viewers")}}
    assert list(derived(*other).values()) == list(derived(*records).values())


def test_a_correction_changes_only_the_ids_that_depend_on_it():
    records = [*work_product("a"), *cycle()]
    corrected = copy.deepcopy(records)
    corrected[1]["data"]["Name"] = "corrected"
    before, after = derived(*records), derived(*corrected)
    assert {key for key in before if before[key] != after[key]} == {"log", "product"}


def test_filling_in_a_derived_id_keeps_the_ids_of_its_dependants():
    file, log, product = work_product("a")
    ids = derived(file, log, product)
    log["id"] = ids["log"]
    product["data"]["Components"] = [reference(log)]
    assert derived(file, log, product)["product"] == ids["product"]


def test_keys_are_replaced_as_whole_values_wherever_they_stand(sandbox):
    one, ten = well("surrogate-key:file-1", Name="one"), well("surrogate-key:file-10", Name="ten")
    data = {
        "Name": "see surrogate-key:file-1",
        "surrogate-key:file-1": [{"In": reference(ten)}, "surrogate-key:file-1:"],
    }
    user = record("master-data--Well", "user", data, meta=[{"Of": reference(one)}], tags={"of": reference(ten)})
    ids = {each.surrogate_key: f"{each.id}:" for each in load(sandbox, manifest(user, one, ten)).derived_ids}
    stored = sandbox.records()[user["id"]]
    assert stored["data"] == data | {"surrogate-key:file-1": [{"In": ids[ten["id"]]}, ids[one["id"]]]}
    assert (stored["meta"], stored["tags"]) == ([{"Of": ids[one["id"]]}], {"of": ids[ten["id"]]})


def test_keys_are_scoped_to_their_manifest_and_batched_like_any_record(sandbox):
    manifests = [manifest(*work_product(name)) for name in "abc"]
    assert (counts(load(sandbox, manifests)), sandbox.count("storage.write")) == ({"created": 9}, 1)
    stored = sandbox.records()
    for product in (each for each in stored.values() if "Components" in each["data"]):
        assert stored[product["data"]["Components"][0][:-1]]["data"]["Name"] == product["data"]["Name"]
    assert counts(load(sandbox, manifests)) == {"unchanged": 9}

    file, log, _ = work_product("d")
    (rejected,) = load(sandbox, [manifest(file), manifest(log)]).rejected
    assert (rejected.findings[0].code, rejected.findings[0].path) == ("unknown-surrogate-key", "/data/Datasets/0")


def test_equal_records_stay_two_within_a_manifest_and_are_one_across_manifests(sandbox):
    assert counts(load(sandbox, [manifest(well(None), well(None)), manifest(well(None))])) == {
        "created": 2,
        "duplicate": 1,
    }


def test_a_key_used_twice_is_a_duplicate_or_a_conflict(sandbox):
    site = well("surrogate-key:w")
    assert counts(load(sandbox, manifest(site, site))) == {"created": 1, "duplicate": 1}
    one, other = well("surrogate-key:w", Name="one"), well("surrogate-key:w", Name="other")
    report = load(sandbox, manifest(one, other, wellbore("b", one)))
    assert [each.findings[0].code for each in report.rejected] == [*["conflicting-duplicate"] * 2, "rejected-reference"]


def test_a_key_whose_record_has_no_kind_takes_its_dependants_with_it(sandbox):
    file, log, product = work_product("a")
    del file["kind"]
    report = load(sandbox, manifest(file, log, product))
    assert [[finding.code for finding in each.findings] for each in report.rejected] == [
        ["invalid-kind"],
        ["rejected-reference"],
        ["rejected-reference"],
    ]


@pytest.mark.parametrize("step", [1, -1], ids=["root first", "root last"])
@pytest.mark.parametrize("without_kind", [1, 300])
def test_each_link_of_a_rejected_chain_names_the_root_cause_once(step, without_kind):
    chain = [well(f"surrogate-key:{n}", Next=f"surrogate-key:{n - 1}") for n in range(300)]
    del chain[0]["data"]["Next"]
    for each in chain[:without_kind]:
        del each["kind"]
    rejected = validate(chain[::step], schemas=SAMPLE_SCHEMAS, partition="opendes").rejected[::step]
    assert [each.findings[0].message for each in rejected[1:]] == [
        f"Refers to surrogate-key:{n}, which was rejected. "
        f"Root cause{'' if n < without_kind else ', in surrogate-key:0'}: Its kind is missing or malformed."
        for n in range(299)
    ]


@pytest.mark.parametrize("closed", [False, True])
def test_thousands_of_keys_in_a_chain_or_a_ring(closed):
    size = 3000
    records = [well(f"surrogate-key:{n}", Next=f"surrogate-key:{(n + 1) % size}") for n in range(size)]
    if not closed:
        del records[-1]["data"]["Next"]
    assert len(set(derived(*records).values())) == size
