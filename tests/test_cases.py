"""Small files after faults that were met in public OSDU repositories, against the official schemas."""

import json
from pathlib import Path

import pytest

from osdu_ingest import UsageError, validate, verify
from osdu_ingest.inputs.trigger import Trigger
from osdu_ingest.sandbox import Sandbox
from tests.support.loading import codes, counts, load, settings_for

CASES = Path(__file__).with_name("cases")


@pytest.fixture
def sandbox(osdu_data):
    with Sandbox(schemas=osdu_data / "osdu-schemas") as running:
        yield running


@pytest.mark.parametrize(
    ("name", "created", "rejected", "warned"),
    [
        ("placeholder-as-file-source", 0, {"report": ["unresolved-placeholder"]}, []),
        ("external-dataset", 0, {"x": ["invalid-dataset"]}, []),
        ("null-value", 1, {}, []),
        ("id-ends-in-colon", 2, {}, ["id-ends-in-colon"]),
        ("id-ends-in-digits", 1, {"1": ["missing-reference"]}, []),
        ("time-without-offset", 1, {}, []),
        ("long-acl-domain", 1, {}, []),
        ("storage-reply", 1, {}, []),
        ("flat-conf", 1, {}, []),
    ],
)
def test_every_command_gives_the_right_result(sandbox, osdu_data, name, created, rejected, warned):
    path = CASES / f"{name}.json"
    reports = [
        ("valid", validate(path, schemas=osdu_data / "osdu-schemas")),
        ("missing", verify(path, settings=settings_for(sandbox))),
        ("created", load(sandbox, path, dry_run=True)),
        ("created", load(sandbox, path)),
        ("unchanged", load(sandbox, path)),
        ("unchanged", verify(path, settings=settings_for(sandbox))),
    ]
    for outcome, report in reports:
        assert (counts(report).get(outcome, 0), codes(report)) == (created, rejected)
        assert [warning.code for warning in report.warnings] == warned


def test_an_id_without_its_colon_is_a_reference(sandbox):
    (rejected,) = load(sandbox, CASES / "reference-without-colon.json").rejected
    assert [(each.code, each.path) for each in rejected.findings] == [("missing-reference", "/data/DataReferences/0")]


def test_the_colon_and_the_null_are_not_stored(sandbox):
    load(sandbox, CASES / "id-ends-in-colon.json")
    assert sorted(sandbox.records()) == ["opendes:master-data--Well:a", "opendes:master-data--Wellbore:b"]
    assert counts(load(sandbox, CASES / "null-value.json")) == {"updated": 1}
    assert sandbox.records()["opendes:master-data--Well:a"]["data"] == {"FacilityName": "a"}


def test_an_id_that_ends_in_digits_gets_the_hint_to_add_the_colon(osdu_data):
    (rejected,) = validate(CASES / "id-ends-in-digits.json", schemas=osdu_data / "osdu-schemas").rejected
    assert rejected.findings[0].hint.endswith("needs a trailing colon: opendes:master-data--Well:a:1:")


def test_a_misspelt_partition_key_fails_the_run():
    with pytest.raises(UsageError, match="data-partition-Id in Payload"):
        Trigger.read(json.loads((CASES / "misspelt-partition-conf.json").read_text()))
