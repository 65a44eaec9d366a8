"""OSDU's own reference values and tutorial manifests, against the official schemas."""

import json

import pytest

from harness.public_data import REFERENCE_VALUE_VARIABLES
from osdu_ingest import LoadOptions, validate
from osdu_ingest.sandbox import Sandbox
from osdu_ingest.testing import manifest, record
from tests.support.loading import cli, counts, load

VARIABLES = [f"--var={name}={value}" for name, value in REFERENCE_VALUE_VARIABLES.items()]
STAMPS = [
    "--owner=data.default.owners@opendes.example.com",
    "--viewer=data.default.viewers@opendes.example.com",
    "--legal-tag=opendes-public",
    "--country=NL",
]


@pytest.fixture
def sandbox(osdu_data):
    with Sandbox(schemas=osdu_data / "osdu-schemas") as running:
        yield running


def held(ids):
    return [record(each.split(":")[1], None, {"Name": "Held"}, id=each) for each in ids]


def test_they_load_in_one_pass_and_a_second_load_writes_nothing(sandbox, osdu_data, tmp_path):
    sandbox.put(held((osdu_data / "reference-values-absent-ids.txt").read_text().split()))
    result = cli(sandbox, "run", osdu_data / "reference-values", *VARIABLES, "--report", tmp_path / "report.json")
    report = json.loads((tmp_path / "report.json").read_text())
    assert result.returncode == 1
    assert report["counts"] == {
        "created": 20285,
        "updated": 0,
        "unchanged": 0,
        "duplicate": 96,
        "rejected": 286,
        "pending": 0,
    }
    assert {each["id"] for each in report["rejected"]} == set(
        (osdu_data / "reference-values-invalid-ids.txt").read_text().split()
    )
    assert (len(report["ignored_files"]), sandbox.count("schema"), len(sandbox.records())) == (2, 533, 20285 + 932)

    sandbox.clear_calls()
    again = load(sandbox, osdu_data / "reference-values", variables=REFERENCE_VALUE_VARIABLES)
    assert (counts(again), sandbox.count("storage.write")) == (
        {"unchanged": 20285, "duplicate": 96, "rejected": 286},
        0,
    )


def test_on_an_empty_platform_a_dry_run_predicts_and_the_first_screen_explains(sandbox, osdu_data):
    predicted = load(sandbox, osdu_data / "reference-values", variables=REFERENCE_VALUE_VARIABLES, dry_run=True)
    assert (counts(predicted), sandbox.count("storage.write")) == (
        {"created": 17609, "duplicate": 96, "rejected": 2962},
        0,
    )

    first_screen = cli(sandbox, "run", osdu_data / "reference-values", *VARIABLES).stdout.splitlines()[:24]
    assert first_screen[0] == "20,667 records: 17,609 created, 96 duplicate, 2,962 rejected."
    assert "776 missing PropertyType ids" in first_screen[3]
    missing = {each for cause in predicted.causes for each in cause.missing_ids}
    assert missing == set((osdu_data / "reference-values-absent-ids.txt").read_text().split())
    assert all(f"  {cause.title}" in first_screen for cause in predicted.causes)


def test_only_their_truly_unknown_fields_get_a_warning(osdu_data):
    options = LoadOptions(variables=REFERENCE_VALUE_VARIABLES)
    report = validate(osdu_data / "reference-values", schemas=osdu_data / "osdu-schemas", options=options)
    unknown = [cause for cause in report.warnings if cause.code == "unknown-field"]
    # The 160 records with the key "(COMPANY: insert comment)" are not among them.
    assert {cause.title.rpartition("/data/")[2].removesuffix(")."): cause.records for cause in unknown} == {
        "AliasName_2": 40,
        "AliasNameTypeID_2": 40,
        "ChronoStratigraphicScheme": 39,
        "IsBaseUnit": 5,
        "PersistableReference": 5,
        "CoefficientA": 3,
        "CoefficientB": 3,
        "CoefficientC": 5,
        "CoefficientD": 1,
    }


def test_a_large_manifest_takes_few_calls(sandbox):
    quantities = [f"opendes:reference-data--UnitQuantity:{number}" for number in range(2000)]
    sandbox.put(held(quantities))
    kind = "osdu:wks:reference-data--LogCurveType:1.1.0"
    curves = (
        record(
            "reference-data--LogCurveType", str(number), {"UnitQuantityID": f"{quantities[number % 2000]}:"}, kind=kind
        )
        for number in range(42_917)
    )
    assert counts(load(sandbox, manifest(*curves))) == {"created": 42_917}
    searched = [each for call in sandbox.calls if call.endpoint == "search" for each in call.ids]
    assert (sandbox.count("schema"), sorted(searched)) == (1, sorted(quantities))
    assert sandbox.count("search") <= 8
    assert sandbox.count("storage.write") <= 160  # 86 full ones, and those that find the pace


def test_manifests_for_another_partition_load_with_flags_alone(sandbox, osdu_data):
    source = osdu_data / "real-manifests" / "tno-reference-data"
    as_they_are = cli(sandbox, "run", source)
    assert as_they_are.returncode == 1
    assert all(
        flag in as_they_are.stdout
        for flag in ("--from-partition osdu", "--owner", "--viewer", "--legal-tag", "--country")
    )
    assert cli(sandbox, "run", source, "--from-partition=osdu", *STAMPS).returncode == 0
