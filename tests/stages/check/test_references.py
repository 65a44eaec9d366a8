"""Duplicates, references and the hints on them."""

import pytest

from harness.paths import SAMPLE_SCHEMAS
from osdu_ingest import validate
from osdu_ingest.testing import manifest, record, reference, well, wellbore
from tests.support.loading import codes, counts, load

ABSENT = "opendes:master-data--Well:absent:"


def asked(sandbox, endpoint):
    return [each for call in sandbox.calls if call.endpoint == endpoint for each in call.ids]


def test_equal_copies_are_stored_once_whatever_their_spelling(sandbox):
    first = well("w", Depth=1, Notes="n")
    second = dict(reversed(well("w", Notes="n", Depth=1.0).items())) | {"version": 7, "tags": {}}
    assert counts(load(sandbox, manifest(first), manifest(second))) == {"created": 1, "duplicate": 1}


def test_differing_copies_are_all_rejected_naming_each_place(sandbox):
    copies = [well("w", Flag=1), well("w", Flag=True)]
    report = load(sandbox, manifest(copies[0], well("W")), manifest(copies[1], wellbore("b", copies[0])))
    assert counts(report) == {"created": 1, "rejected": 3}
    assert report.rejected[0].findings == report.rejected[1].findings
    assert "/data/Flag: input-1#/MasterData/0, input-2#/MasterData/0" in report.rejected[0].findings[0].message


@pytest.mark.parametrize(("rule", "winner"), [("first", "a"), ("last", "c")])
def test_a_winner_rule_picks_one_copy_and_reports_the_others(sandbox, rule, winner):
    report = load(sandbox, manifest(*(well("w", Name=name) for name in "abc")), on_conflict=rule)
    assert (counts(report), len(report.overridden)) == ({"created": 1, "duplicate": 2}, 2)
    assert [stored["data"]["Name"] for stored in sandbox.records().values()] == [winner]


def test_only_whole_values_are_references(sandbox):
    own = "opendes:master-data--Well:EPSG::4326"
    data = {
        "Name": f"see {ABSENT}",
        ABSENT: "a key",
        "Own": own,
        "Self": f"{own}:",
        "Kind": "a:b:master-data--Well:1.0.0",
    }
    assert load(sandbox, record("master-data--Well", None, data, id=own, tags={"of": ABSENT})).ok
    assert sandbox.count("search") == 0


@pytest.mark.parametrize(
    ("blocks", "path"),
    [
        ({"data": {"Name": "a", "a/b": [[{"c": ABSENT}]]}}, "/data/a~1b/0/0/c"),
        ({"meta": [{"unitOfMeasureID": ABSENT}]}, "/meta/0/unitOfMeasureID"),
        ({"ancestry": {"parents": ["opendes:untyped:absent:12"]}}, "/ancestry/parents/0"),
    ],
)
def test_a_missing_reference_is_found_wherever_it_stands(sandbox, blocks, path):
    (rejected,) = load(sandbox, well("w") | blocks).rejected
    assert [(finding.code, finding.path) for finding in rejected.findings] == [("missing-reference", path)]


def test_a_reference_without_its_colon_is_told_so(sandbox):
    site = well("w")
    (rejected,) = load(sandbox, manifest(site, wellbore("b", site, WellID=site["id"]))).rejected
    assert rejected.findings[0].hint == f"A reference ends in a colon: {reference(site)}"


def test_each_outside_id_is_asked_for_once_and_storage_confirms_only_misses(sandbox):
    sites = [well(str(number)) for number in range(30)]
    sandbox.put(sites[1:])
    bores = [wellbore(str(number), sites[number % 30]) for number in range(300)]
    report = load(sandbox, manifest(*bores[:150]), manifest(*bores[150:]))
    assert counts(report) == {"created": 290, "rejected": 10}
    assert sorted(asked(sandbox, "search")) == sorted(site["id"] for site in sites)
    assert [each for each in asked(sandbox, "storage.read") if "--Well:" in each] == [sites[0]["id"]]


def test_rejection_passes_down_a_long_chain_and_names_its_root(sandbox):
    chain = [well("0", Other=ABSENT)]
    for number in range(1, 3000):
        chain.append(well(str(number), Other=reference(chain[-1])))
    report = load(sandbox, manifest(*reversed(chain)))
    assert counts(report) == {"rejected": 3000}
    assert f"Root cause, in {chain[0]['id']}: Refers to {ABSENT[:-1]}" in report.rejected[0].findings[0].message
    assert [(cause.title, cause.dependants) for cause in report.causes] == [
        ("1 record refers to 1 missing Well id, and 2,999 more depend on it.", 2999)
    ]
    assert sandbox.count("search") <= 5


def test_rejection_stops_at_a_record_that_the_platform_holds(sandbox):
    broken = well("broken", Name=1)
    held = well("held", Other=reference(broken))
    sandbox.put([well("held")])
    report = load(sandbox, manifest(broken, held, wellbore("b", held)))
    assert codes(report) == {"broken": ["schema-violation"], "held": ["rejected-reference"]}


def test_offline_only_references_inside_the_load_count():
    broken = well("broken", Name=1)
    report = validate(manifest(well("w", Other=ABSENT), broken, wellbore("b", broken)), schemas=SAMPLE_SCHEMAS)
    assert (counts(report), codes(report)["b"]) == ({"valid": 1, "rejected": 2}, ["rejected-reference"])


def test_the_whitelist_leaves_what_it_matches_unchecked(sandbox):
    whitelist = [r'"Loose": "(?P<value>[^"]+)"']
    report = load(sandbox, manifest(well("a", Loose=ABSENT), well("b", Strict=ABSENT)), reference_whitelist=whitelist)
    assert codes(report) == {"b": ["missing-reference"]}


@pytest.mark.parametrize(
    ("known", "written", "said"),
    [
        ("ft", "opendes:master-data--Well:fT:", "Did you mean opendes:master-data--Well:ft (differs by case)?"),
        ("m%2Fs", "opendes:master-data--Well:m%252Fs:", "(differs by percent-encoding)"),
        ("a%3Ab", "opendes:master-data--Well:a:b:", "(differs by percent-encoding)"),
        ("w", "opendes:master-data--Well:w::", "(differs by a trailing colon)"),
        ("w:12", "opendes:master-data--Well:w:12", "a reference to it needs a trailing colon"),
        ("w", "osdu:master-data--Well:w:", "(another partition)? Add --from-partition osdu"),
    ],
)
def test_a_near_match_is_hinted_and_never_taken(sandbox, known, written, said):
    (rejected,) = load(sandbox, manifest(well(known), well("user", Other=written))).rejected
    assert said in rejected.findings[0].hint


def test_a_record_outside_the_sections_costs_its_dependants_but_not_its_copy_inside(sandbox):
    both, stray = well("both"), well("stray")
    report = load(sandbox, manifest(both, wellbore("b", stray)) | {"masterdata": [both, stray]})
    assert codes(report) == {"b": ["rejected-reference"], "both": ["unknown-section"], "stray": ["unknown-section"]}
    assert list(sandbox.records()) == [both["id"]]


def test_a_reference_longer_than_any_id_is_missing_without_asking(sandbox):
    report = load(sandbox, well("w", Other=f"opendes:master-data--Well:{'x' * 100_000}:"))
    assert (codes(report), sandbox.count("search")) == ({"w": ["missing-reference"]}, 0)


def test_a_child_may_inherit_its_legal_tags_but_needs_countries_of_its_own(sandbox):
    parent = well("parent")
    children = [
        well(key) | {"legal": parent["legal"] | {key: []}, "ancestry": {"parents": [parent["id"]]}}
        for key in ("legaltags", "otherRelevantDataCountries")
    ]
    report = load(sandbox, manifest(parent, *children), dry_run=True)
    assert codes(report) == {"otherRelevantDataCountries": ["invalid-legal"]}


def test_a_policy_against_one_kind_does_not_strand_the_others(sandbox):
    barred = [well(str(number)) for number in range(60)]
    sandbox.refuse_ids = {each["id"] for each in barred}
    sound = record("master-data--Wellbore", "b", {"Name": "b"})
    report = load(sandbox, manifest(*barred, sound), settings={"concurrency": 1})
    assert counts(report) == {"created": 1, "rejected": 60}
