"""Schema validation: its findings, its sources, and schemas that are broken or lead elsewhere."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.paths import SAMPLE_SCHEMAS
from osdu_ingest import UsageError, pull_schemas, validate
from osdu_ingest.sandbox import Sandbox
from osdu_ingest.schemas.validator import Validator
from osdu_ingest.schemas.value_check import SharedChecks
from osdu_ingest.testing import manifest, record, well, wellbore, work_product
from tests.support.loading import codes, counts, load, settings_for, write_json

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
        (
            {"format": "time"},
            ["09:30:00+01:00", "09:30:00", "09:30:00Z"],
            ["24:00:00Z", "9:30:00", "09:30", "09:30:00+01"],
        ),
        ({"type": "integer", "format": "int64"}, [2**70, 1.0], [True, 1.5, "1"]),
        ({"pattern": r"^\w+$"}, ["a_1"], ["a\n", "ø", "\u0663"]),
        ({"pattern": r"^[$\]]\$(?<name>a)$"}, ["$$a", "]$a"], ["Z$a"]),
        ({"const": 1}, [1, 1.0], [True, "1"]),
        ({"enum": [False, {"$ref": "file:///x"}]}, [False, {"$ref": "file:///x"}], [0, {}]),
        (
            {"uniqueItems": True},
            [[1, True], [{"a": 0}, {"a": False}], [[], {}], [[1, 2], [2, 1]], [2**53 + 1, 2.0**53], "aa"],
            [[1, 1.0], [{"a": [1], "b": None}, {"b": None, "a": [1.0]}], [[1], [True], [1]]],
        ),
        (
            {"patternProperties": {r"^[\w\-\.]+:a:[\w\-\.\:\%]+$": False}},
            [{"ø:a:b": 1}, {"p:a:b\n": 1}],
            [{"p:a:b": 1}],
        ),
        ({"enum": [1, [True]]}, [1.0, [True]], [True, [1]]),
        ({"format": "date", "pattern": "^2024"}, ["2024-01-01"], ["2023-01-01", "2024"]),
        ({"pattern": r"^\u00f8[\u00e5\s].\s\S$"}, ["øå井\vø", "ø\va a"], ["øå\n a", "øåa \v"]),
        ({"pattern": "(?i)^a{,2}$"}, ["", "aA"], ["aaa"]),
        ({"pattern": r"^(?!x)(\w)\1$"}, ["aa"], ["xx", "ab", "aa\n", "øø"]),
        ({"pattern": "^a{1001}$"}, ["a" * 1001], ["a" * 1000]),
        ({"properties": {"pattern": {"pattern": "^a"}}}, [{"pattern": "a"}], [{"pattern": "b"}]),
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
        {"anyOf": [{"not": {"$ref": "#/properties/data/properties/Value"}}]},
        {"required": "Name"},
        {"maxLength": "5"},
        {"enum": "abc"},
        {"allOf": [None]},
        {"$ref": 5},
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


@pytest.mark.parametrize(
    "keyword", ["definitions", "required", "allOf", "items", "properties", "pattern", "enum", "type", "format", "$ref"]
)
def test_a_null_keyword_counts_as_absent(tmp_path, keyword):
    write_json(tmp_path / "thing.json", {keyword: None} | schema_with({keyword: None, "maxLength": 1}))
    records = manifest(thing("short", "a"), thing("long", "ab"))
    with Sandbox(schemas=tmp_path) as sandbox:
        for report in load(sandbox, records), validate(records, schemas=tmp_path):
            assert codes(report) == {"long": ["schema-violation"]}


@pytest.mark.parametrize("definitions", [None, [], "text", 5])
def test_definitions_that_are_no_object_define_nothing(tmp_path, definitions):
    write_json(tmp_path / "thing.json", schema_with({"$ref": "#/definitions/a"}, definitions=definitions))
    with Sandbox(schemas=tmp_path) as sandbox:
        for report in load(sandbox, thing("t", 1)), validate(thing("t", 1), schemas=tmp_path):
            assert report.rejected[0].findings[0].message.endswith('"#/definitions/a" leads to nothing inside it.')


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        (schema_with({"required": "Name"}), 'its keyword required must be a list, not "Name"'),
        (schema_with({}, allOf=[{"$ref": "#"}]), 'its $ref "#" leads back to itself'),
        (schema_with(None), "it has null in place of a schema"),
    ],
)
def test_an_unusable_schema_is_told_its_fault(tmp_path, schema, cause):
    write_json(tmp_path / "thing.json", schema)
    assert cause in validate(thing("t", 1), schemas=tmp_path).rejected[0].findings[0].message


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to(path)])
def test_what_is_no_file_in_a_schema_folder_costs_only_the_kind_that_it_is_named_for(tmp_path, make):
    write_json(tmp_path / "thing.json", schema_with({}))
    make(tmp_path / "Well.1.0.0.json")
    (tmp_path / "again").symlink_to(tmp_path)
    assert codes(validate(manifest(thing("t", 1), well("w")), schemas=tmp_path)) == {"w": ["unusable-schema"]}


# The tests below have no clock: a fault in what they cover makes them run for hours.
WORDS = "^([A-Za-z0-9]+ ?)+$"
NO_WORDS = "a" * 60 + "!"


@pytest.mark.parametrize(
    ("rule", "sound", "faulty"),
    [
        ({"pattern": WORDS}, "two words", NO_WORDS),
        ({"pattern": r"^([\w:-]+ ?)+;$"}, "a;", f"opendes:master-data--Well:{'a' * 60}"),
        ({"propertyNames": {"pattern": WORDS}}, {"a b": 1}, {NO_WORDS: 1}),
        ({"patternProperties": {WORDS: {}}, "additionalProperties": False}, {"a b": 1}, {NO_WORDS: 1}),
        ({"patternProperties": {WORDS: {"type": "string"}}}, {NO_WORDS: 1}, {"a b": 1}),
    ],
)
def test_a_pattern_that_backtracks_gets_the_right_verdict(tmp_path, rule, sound, faulty):
    write_json(tmp_path / "thing.json", schema_with(rule))
    records = manifest(*(thing(str(number), faulty) for number in range(2000)), thing("sound", sound))
    assert codes(validate(records, schemas=tmp_path)) == {str(number): ["schema-violation"] for number in range(2000)}


def test_a_pattern_that_must_backtrack_is_cut_short_on_any_thread(tmp_path):
    write_json(tmp_path / "thing.json", schema_with({"pattern": "^(?!x)(a|aa)+$"}))
    records = manifest(*(thing(str(number), NO_WORDS) for number in range(200)), thing("sound", "aa"), thing("x", "x"))
    with ThreadPoolExecutor() as pool:
        report = pool.submit(validate, records, schemas=tmp_path).result()
    assert codes(report) == {str(number): ["unusable-schema"] for number in range(200)} | {"x": ["schema-violation"]}
    finding = report.rejected[0].findings[0]
    assert finding.path == "/data/Value"
    assert finding.message == f'The pattern ^(?!x)(a|aa)+$ takes too long to judge "{NO_WORDS}".'


def test_long_lists_are_not_compared_pair_by_pair():
    items = [{"number": number} for number in range(50_000)]
    assert findings({"uniqueItems": True, "items": {"enum": items}}, items) == []
    assert len(findings({"uniqueItems": True}, [*items, {"number": 7.0}])) == 1


def test_no_finding_repeats_a_huge_value():
    [finding] = findings({"format": "date-time"}, f"2024-01-01T00:00:00.{'0' * 100_000}")
    assert len(repr(finding)) < 500
