"""Warnings about fields that the schema does not know."""

import json

import pytest

from harness.paths import SAMPLE_SCHEMAS
from osdu_ingest import validate
from osdu_ingest.schemas.folder import SchemaFolder
from osdu_ingest.schemas.validator import Validator
from osdu_ingest.schemas.value_check import SharedChecks
from osdu_ingest.testing import manifest, record, well
from tests.support.loading import counts, load

NAMED = {"properties": {"Name": {"type": "string"}}}


def warnings(rule, data):
    schema = {"properties": {"data": rule}, "definitions": {"named": NAMED}}
    validator, thing = Validator(schema, SharedChecks()), record("master-data--Thing", "t", data)
    return validator.warnings(thing, validator.findings(thing))


@pytest.mark.parametrize(
    ("rule", "data", "paths"),
    [
        ({"allOf": [{"$ref": "#/definitions/named"}, {"properties": {"A": {}}}]}, {"Name": "", "A": 1, "B": 1}, ["/B"]),
        ({"anyOf": [NAMED, {"properties": {"A": {}}}]}, {"Name": "", "A": 1, "B": 1}, ["/B"]),
        ({"properties": {"A": {"oneOf": [NAMED, {"type": "null"}]}}}, {"A": {"B": 1}}, ["/A/B"]),
        ({"properties": {"A": {"items": {"items": NAMED}}}}, {"A": [[], [{}, {"B": 1}, {"B": 1}]]}, ["/A/1/1/B"]),
        ({"properties": {"A": {"$ref": "#/properties/data"}}}, {"A": {"A": {"B": 1}}}, ["/A/A/B"]),
        (NAMED | {"additionalProperties": NAMED}, {"A": {"B": 1}}, ["/A/B"]),
        (NAMED | {"patternProperties": {"^x": {}}}, {"x1": {"B": 1}, "y1": 1}, ["/y1"]),
        (NAMED | {"additionalProperties": True}, {"B": 1}, []),
        (NAMED | {"additionalProperties": False}, {"B": 1}, []),
        (NAMED | {"additionalProperties": False}, dict.fromkeys(map(str, range(50)), 1), []),
        (NAMED | {"required": ["B"]}, {"B": 1}, []),
        ({"properties": {"A": {"type": "object", "properties": {}}}}, {"A": {"B": {"C": 1}}}, []),
        ({"properties": {"ExtensionProperties": NAMED}}, {"ExtensionProperties": {"B": 1}}, []),
        (NAMED, {"_comment": 1, "(note)": 1, " Name": 1, "Well name": 1}, ["/ Name", "/Well name"]),
    ],
)
def test_which_fields_are_unknown(rule, data, paths):
    assert [warning.path.removeprefix("/data") for warning in warnings(rule, data)] == paths


def test_a_slip_in_an_official_kind_is_told_the_nearest_name(osdu_data):
    schema = SchemaFolder(osdu_data / "osdu-schemas").fetch("osdu:wks:master-data--Wellbore:1.0.0")
    data = {"WellId": "", "NameAlias": [], "NameAliases": [{}, {"Aliasname": ""}], "Colour": ""}
    found = Validator(schema, SharedChecks()).warnings({"data": data}, [])
    assert [(warning.path, warning.subject, warning.hint) for warning in found] == [
        ("/data/WellId", "/data/WellId", "Did you mean WellID?"),
        ("/data/NameAlias", "/data/NameAlias", "Did you mean NameAliases?"),
        ("/data/Colour", "/data/Colour", None),
        ("/data/NameAliases/1/Aliasname", "/data/NameAliases/*/Aliasname", "Did you mean AliasName?"),
    ]


def test_the_record_is_stored_whole_and_the_report_groups_the_warnings(sandbox):
    report = load(sandbox, manifest(well("a", Spuddate="x"), well("b"), well("c", Spuddate="y")))
    assert counts(report) == {"created": 3}
    assert [(cause.code, cause.records) for cause in report.warnings] == [("unknown-field", 2)]
    assert sandbox.records()[well("a")["id"]]["data"]["Spuddate"] == "x"


def test_a_file_that_turns_out_faulty_leaves_no_warnings(tmp_path):
    records = [well(str(number), Stray="x" * 5000) for number in range(1000)]
    (tmp_path / "a.json").write_text(json.dumps(records)[:-1] + ', {"data": 1, "data": 2}]')
    (tmp_path / "b.json").write_text(json.dumps(well("w")))
    report = validate(tmp_path, schemas=SAMPLE_SCHEMAS)
    assert (counts(report), report.warnings) == ({"valid": 1}, [])
