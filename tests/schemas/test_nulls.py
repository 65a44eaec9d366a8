"""A null that the schema refuses counts as absent."""

import pytest

from osdu_ingest.sandbox import Sandbox
from osdu_ingest.testing import manifest, record
from tests.support.loading import codes, counts, load, write_json

TEXT = {"type": "string"}
ITEM = {"properties": {"Text": TEXT, "Optional": {"type": ["string", "null"]}}}
UNIT = {"properties": {"kind": {"const": "Unit"}, "name": TEXT, "size": {"enum": [1]}}, "required": ["kind"]}
CRS = {"properties": {"kind": {"const": "CRS"}, "code": TEXT}, "required": ["kind"]}
DATA = ITEM["properties"] | {
    "Items": {"items": ITEM | {"type": "object"}},
    "Closed": {"additionalProperties": False},
    "Named": {"propertyNames": {"maxLength": 1}},
    "Needy": ITEM | {"required": ["Text"]},
}
SCHEMA = {
    "x-osdu-schema-source": "example:wks:master-data--Thing:1.0.0",
    "properties": {"data": {"properties": DATA}, "meta": {"items": {"oneOf": [CRS, UNIT]}}},
}


@pytest.fixture
def sandbox(tmp_path):
    with Sandbox(schemas=write_json(tmp_path / "schemas" / "thing.json", SCHEMA).parent) as running:
        yield running


def thing(key, data, **top_level):
    return record("master-data--Thing", key, data, **top_level)


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ({"Text": None, "Optional": None}, {"Optional": None}),
        ({"Items": [{"Text": None, "Optional": None}] * 500}, {"Items": [{"Optional": None}] * 500}),
        ({"Closed": dict.fromkeys(map(str, range(50)))}, {"Closed": {}}),
        ({"Named": {"long": None, "a": 1}}, {"Named": {"a": 1}}),
        ({"Text": None, "Free": {"a/b": None}}, {"Free": {"a/b": None}}),
    ],
)
def test_only_the_nulls_that_the_schema_allows_are_stored(sandbox, written, stored):
    assert counts(load(sandbox, thing("t", written))) == {"created": 1}
    assert [each["data"] for each in sandbox.records().values()] == [stored]
    assert counts(load(sandbox, thing("t", written))) == {"unchanged": 1}


def test_meta_loses_them_too_and_a_parent_gets_its_true_version(sandbox):
    parent = thing("parent", {"Text": "a"})
    meta, ancestry = [{"kind": "Unit", "name": None, "size": None}], {"parents": [f"{parent['id']}:"]}
    child = thing("child", {"Text": "a"}, meta=meta, ancestry=ancestry)
    assert counts(load(sandbox, manifest(parent, child))) == {"created": 2}
    stored = sandbox.records()[child["id"]]
    assert stored["meta"] == [{"kind": "Unit"}]
    assert stored["ancestry"] == {"parents": [f"{parent['id']}:{sandbox.versions(parent['id'])[0]}"]}


@pytest.mark.parametrize(
    ("data", "path", "message"),
    [
        ({"Needy": {"Text": None}}, "/data/Needy/Text", '"Text" is required but missing.'),
        ({"Items": [None], "Text": None}, "/data/Items/0", "null is not of type object."),
        ({"Text": None}, "/data", "data must be an object that is not empty."),
    ],
)
def test_what_absence_does_not_cure_is_rejected(sandbox, data, path, message):
    [rejected] = load(sandbox, thing("t", data)).rejected
    assert [(finding.path, finding.message) for finding in rejected.findings] == [(path, message)]


def test_records_with_and_without_nulls_keep_their_own_content_in_a_large_load(sandbox, tmp_path):
    def data(number):
        return {"Optional": str(number) * 2000}

    records = [thing(str(n), data(n) | ({"Text": None} if n % 700 in (3, 5) else {})) for n in range(1500)]
    write_json(tmp_path / "in" / "a.json", manifest(*records[:800]))
    faulty = write_json(tmp_path / "in" / "b.json", [thing("x", {"Text": None, "Txet": 1}), thing("y", {"k": 1})])
    faulty.write_text(faulty.read_text().replace('"k": 1', '"k": 1, "k": 2'))
    write_json(tmp_path / "in" / "c.json", manifest(*records[800:]))
    report = load(sandbox, tmp_path / "in")
    assert (codes(report), report.warnings) == ({}, [])
    stored = {each["id"]: each["data"] for each in sandbox.records().values()}
    assert stored == {each["id"]: data(number) for number, each in enumerate(records)}


def test_an_official_kind_takes_a_null_source_and_a_time_without_offset(osdu_data):
    analysis = {"RCAMeasurements": [{"OtherMeasurements": [{"SpecificationTime": "09:30:00"}]}]}
    well, sample = "master-data--Well", "work-product-component--RockSampleAnalysis"
    records = manifest(
        record(well, "a", {"FacilityName": "a", "Source": None}, kind=f"osdu:wks:{well}:1.0.0"),
        record(sample, "b", {"Parameters": [], "RoutineCoreAnalysis": analysis}, kind=f"osdu:wks:{sample}:1.3.1"),
    )
    with Sandbox(schemas=osdu_data / "osdu-schemas") as sandbox:
        assert counts(load(sandbox, records)) == {"created": 2}
        assert sandbox.records()[f"opendes:{well}:a"]["data"] == {"FacilityName": "a"}
