"""Mistakes that pass every schema and still do harm."""

import pytest

from osdu_ingest.testing import manifest, well, wellbore
from tests.support.loading import cli, codes, counts, load, write_json


def located(key, *positions):
    geometry = {"type": "LineString", "coordinates": list(positions)}
    location = {"Wgs84Coordinates": {"features": [{"geometry": geometry}]}, "AsIngested": {"coordinates": [5e5, 6e6]}}
    return well(key, ExtensionProperties={"Location": location})


def warned(report):
    return {warning.code: warning.records for warning in report.warnings}


@pytest.mark.parametrize(
    ("position", "hint"), [([31.2, 121.5], "swapped"), ([435000.0, 6478000.0, 12], "AsIngestedCoordinates")]
)
def test_a_position_off_the_globe(sandbox, position, hint):
    report = load(sandbox, [located("edge", [-180, 90], [180, -90, 4000]), located("off", [2, 58], position)])
    (warning,) = report.warnings
    assert (report.ok, warning.code, warning.ids) == (True, "coordinates-out-of-range", [well("off")["id"]])
    assert warning.examples[0].finding.path.endswith("/geometry/coordinates/1")
    assert hint in warning.examples[0].finding.hint


def test_a_stamp_that_changed_no_record_and_its_hint(sandbox, tmp_path):
    command = ["run", write_json(tmp_path / "in.json", manifest(well("a"), well("b"))), "--legal-tag=opendes-secret"]
    refused = cli(sandbox, *command, "--strict")
    assert (refused.returncode, sandbox.records()) == (1, {})
    assert "Add --overwrite" in refused.stdout
    assert "--legal-tag" in cli(sandbox, *command).stdout
    assert cli(sandbox, *command, "--strict", "--overwrite").stdout.startswith("2 records: 2 updated.")


def test_a_stamp_that_fills_one_record_or_agrees_with_all_is_no_warning(sandbox):
    assert warned(load(sandbox, well("a"), well("b") | {"legal": {}}, legal_tags=["new-tag"], countries=["NO"])) == {}
    assert warned(load(sandbox, well("a"), countries=["NO"])) == {}
    assert warned(load(sandbox, well("a"), well("b"), countries=["NL"])) == {"unused-stamp": 2}


def test_strict_rejects_what_would_be_warned_of_with_its_dependants(sandbox):
    off, colon = located("off", [200, 0]), well("colon:")
    report = load(sandbox, [off, wellbore("bore", off), colon, well("sound")], strict=True)
    assert codes(report) == {
        "off": ["coordinates-out-of-range"],
        "bore": ["rejected-reference"],
        "colon": ["id-ends-in-colon"],
    }
    assert (counts(report), report.warnings) == ({"created": 1, "rejected": 3}, [])
