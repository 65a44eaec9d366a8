"""Schema validation: its findings, its sources, and schemas that are broken or lead elsewhere."""

import pytest

from osdu_ingest import UsageError, pull_schemas, validate
from osdu_ingest.sandbox import Sandbox
from osdu_ingest.schemas.check import SharedChecks
from osdu_ingest.schemas.validator import Validator
from osdu_ingest.testing import manifest, record, well, wellbore, work_product
from tests.support import SAMPLE_SCHEMAS, codes, counts, load, settings_for, write_json

KIND = "example:wks:master-data--Thing:1.0.0"


def thing(key, value):
    return record("master-data--Thing", key, {"Value": value})


def schema_with(rule, **others):
    return {"x-osdu-schema-source": KIND, "properties": {"data": {"properties": {"Value": rule}}}, **others}


def findings(rule, value, **others):
    return Validator(schema_with(rule, **others), SharedChecks()).findings(thing("t", value))


def test_a_finding_names_the_record_the_path_the_value_and_the_rule(sandbox):
    file, log, product = work_product("a")
    log["data"]["Curves"] = [{"Mnemonic": "GR"}, {"UnitID": "metre"}]
    product["data"]["Name"] = 7
    report = load(sandbox, manifest(file, log, product))
    assert [each.surrogate_key for each in report.rejected] == [log["id"], product["id"]]
    assert [(finding.path, finding.message) for each in report.rejected for finding in each.findings] == [
        ("/data/Curves/1/Mnemonic", '"Mnemonic" is required but missing.'),
        (
            "/data/Curves/1/UnitID",
            r'"metre" does not match the pattern ^[\w.-]+:reference-data--Unit:[\w.:%-]+:[0-9]*$.',
        ),
        ("/data/Name", "7 is not of type string."),
    ]


def test_one_fetch_per_kind(sandbox):
    load(sandbox, *(manifest(well(str(number)), wellbore(str(number), well("0"))) for number in range(20)))
    assert sandbox.count("schema") == 2


@pytest.mark.parametrize(
    ("rule", "sound", "faulty"),
    [
        (
            {"format": "date-time"},
            ["2024-02-29T23:59:60.123456789Z", "2024-01-01t00:00:00-08:00", 7],
            [
                "2023-02-29T00:00:00Z",
                "2024-01-01T00:00:00+0100",
                "2024-01-01T00:00:00",
                "2024-01-01 00:00:00Z",
                "2024-01-01T00:00:00Z\n",
            ],
        ),
        ({"format": "date"}, ["2000-02-29"], ["1900-02-29", "2024-04-31", "20240101", "\uff12024-01-01"]),
        ({"format": "time"}, ["09:30:00+01:00"], ["09:30:00", "24:00:00Z", "9:30:00Z"]),
        ({"type": "integer", "format": "int64"}, [2**70, 1.0], [True, 1.5, "1"]),
        ({"pattern": r"^\w+$"}, ["a_1"], ["a\n", "ø", "\u0663"]),
        ({"pattern": r"^[$\]]\$(?<name>a)$"}, ["$$a", "]$a"], ["Z$a"]),
        ({"const": 1}, [1, 1.0], [True, "1"]),
        ({"enum": [False, {"$ref": "file:///x"}]}, [False, {"$ref": "file:///x"}], [0, {}]),
        ({"uniqueItems": True}, [[1, True], [{"a": 0}, {"a": False}]], [[1, 1.0]]),
        (
            {"patternProperties": {r"^\w$": {}, "^b": {}}, "additionalProperties": False},
            [{"a": 1}],
            [{"a\n": 1}, {"ø": 1}],
        ),
        ({"properties": {"{a}": {"type": "string"}, "$ref": False}}, [{"{a}": "x"}], [{"{a}": 1}, {"$ref": 1}]),
        ({"items": {"$ref": "#/properties/data/properties/Value"}, "type": "array"}, [[[], [[]]]], [[[], [1]]]),
        (False, [], [1]),
    ],
)
def test_rules_on_which_libraries_differ(rule, sound, faulty):
    assert [value for value in sound if findings(rule, value)] == []
    assert [value for value in faulty if not findings(rule, value)] == []


@pytest.mark.parametrize(
    ("written", "hint"),
    [
        ("2024-01-01 09:30:00+0100", "Write 2024-01-01T09:30:00+01:00"),
        ("2024-01-01T09:30:00", "It lacks a time zone; for UTC write 2024-01-01T09:30:00Z"),
        ("2024-01-01", "It lacks a time; for midnight UTC write 2024-01-01T00:00:00Z"),
        ("01/02/2024", None),
    ],
)
def test_a_date_time_as_people_type_it_gets_a_hint(written, hint):
    assert [finding.hint for finding in findings({"format": "date-time"}, written)] == [hint]


def test_no_default_is_filled_in():
    value = {}
    assert (findings({"properties": {"a": {"default": 1}}}, value), value) == ([], {})


def test_records_of_one_shape_each_get_their_own_findings():
    data = {"maxProperties": 0, "not": {"properties": {"Value": {"const": 2}}}}
    for keyword, rule in data.items():
        validator = Validator({"properties": {"data": {keyword: rule}}}, SharedChecks())
        found = [[finding.message[:11] for finding in validator.findings(thing("t", value))] for value in (1, 2)]
        assert found == [['{"Value":1}'] * (keyword == "maxProperties"), ['{"Value":2}']]


def test_an_embedded_schema_keeps_its_own_definitions_and_its_id_misleads_nothing():
    embedded = {
        "$id": "https://example.com/a.json",
        "definitions": {"own": {"$ref": "#/definitions/a:b:Text:1.0.0"}},
        "items": {"$ref": "#/definitions/own"},
    }
    definitions = {
        "a:b:List:1.0.0": embedded,
        "a:b:Text:1.0.0": {"$id": "https://example.com/b.json", "type": "string"},
    }
    found = findings({"$ref": "#/definitions/a:b:List:1.0.0"}, ["a", 1], definitions=definitions)
    assert [finding.path for finding in found] == ["/data/Value/1"]


def test_the_alternative_that_was_meant_is_explained():
    alternatives = [{"properties": {"kind": {"const": kind}}, "required": [kind]} for kind in ("Unit", "CRS")]
    assert [finding.path for finding in findings({"oneOf": alternatives}, {"kind": "CRS"})] == ["/data/Value/CRS"]


@pytest.mark.parametrize(
    "rule",
    [
        {"type": "text"},
        {"pattern": "("},
        {"properties": 1},
        {"$ref": "#/nowhere"},
        {"$ref": "#/properties/data/properties/Value"},
        5,
    ],
)
def test_an_unusable_schema_costs_only_its_own_records(tmp_path, rule):
    write_json(tmp_path / "thing.json", schema_with(rule))
    with Sandbox(schemas=[tmp_path, SAMPLE_SCHEMAS]) as sandbox:
        report = load(sandbox, manifest(thing("t", "a"), well("w")))
    assert (counts(report), codes(report)) == ({"created": 1, "rejected": 1}, {"t": ["unusable-schema"]})


@pytest.mark.parametrize(
    "target", ["{url}/api/storage/v2/info", "file://{path}", "{path}", "other.json", "other.json#/type"]
)
def test_a_ref_never_opens_a_file_or_a_url(sandbox, tmp_path, target):
    other = write_json(tmp_path / "other.json", {"type": "string"})
    write_json(tmp_path / "thing.json", schema_with({"$ref": target.format(url=sandbox.url, path=other)}))
    assert codes(validate(thing("t", "a"), schemas=tmp_path)) == {"t": ["unusable-schema"]}
    assert sandbox.calls == []


def test_an_unknown_kind_is_told_the_versions_that_exist(sandbox):
    newer = well("w") | {"kind": "example:wks:master-data--Well:2.0.0"}
    for report in load(sandbox, newer), validate(newer, schemas=SAMPLE_SCHEMAS):
        assert report.rejected[0].findings[0].hint == "These versions exist: 1.0.0."


def test_pulled_schemas_serve_offline_validation(sandbox, tmp_path):
    records = manifest(*work_product("a"), well("w", SpudDate="soon"), thing("t", 1))
    saved = pull_schemas(records, to=tmp_path, settings=settings_for(sandbox))
    assert [kind for kind, path in saved.items() if path is None] == [KIND]
    assert len(list(tmp_path.rglob("*.json"))) == 4
    assert codes(validate(records, schemas=tmp_path)) == {"w": ["schema-violation"], "t": ["unknown-kind"]}


def test_a_missing_schema_folder_is_wrong_usage(tmp_path):
    with pytest.raises(UsageError, match="does not exist"):
        validate(well("w"), schemas=tmp_path / "typo")
