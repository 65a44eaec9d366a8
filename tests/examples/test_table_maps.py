"""The maps in examples/tables, loaded into a sandbox that has OSDU's official schemas."""

import csv
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

import openpyxl
import pytest

from osdu_ingest import LoadOptions, ingest
from osdu_ingest.sandbox import Sandbox
from osdu_ingest.testing import record
from tests.support.loading import counts, settings_for

EXAMPLES = Path(__file__).parents[2] / "examples" / "tables"
SODIR_MAP = EXAMPLES / "sodir-wellbores.yaml"
STAMPS = LoadOptions(
    owners=["data.default.owners@opendes.example.com"],
    viewers=["data.default.viewers@opendes.example.com"],
    legal_tags=["opendes-public"],
    countries=["NO"],
)
REFERENCE_VALUES = {
    "AliasNameType": ["RegulatoryName", "RegulatoryIdentifier"],
    "CoordinateReferenceSystem": ["Geographic2D:EPSG::4230"],
    "FacilityEventType": ["Spud", "RigRelease"],
    "FacilityStateType": ["Closed", "Closing", "Constructing", "Operating"],
    "UnitOfMeasure": ["m"],
    "VerticalMeasurementPath": ["ELEV", "MD", "TVD"],
    "VerticalMeasurementType": ["KB", "TD"],
}
STATES = {
    **dict.fromkeys(["P&A", "PLUGGED", "JUNKED", "BLOWOUT", "WILL NEVER BE DRILLED"], "Closed"),
    **dict.fromkeys(["DRILLING", "PREDRILLED"], "Constructing"),
    **dict.fromkeys(["RE-CLASS TO DEV", "RE-CLASS TO TEST"], "Operating"),
    "SUSPENDED": "Closing",
}
MEASUREMENTS = [
    ("wlbKellyBushElevation", "KB", "KB", "ELEV"),
    ("wlbTotalDepth", "TD", "TD", "MD"),
    ("wlbFinalVerticalDepth", "TVD", "TD", "TVD"),
]


@pytest.fixture
def sandbox(osdu_data):
    with Sandbox(schemas=osdu_data / "osdu-schemas") as running:
        running.put(
            record(f"reference-data--{name}", key, {}) for name, keys in REFERENCE_VALUES.items() for key in keys
        )
        running.put(record("master-data--Wellbore", key, {}) for key in ("Heron%201", "Heron%202"))
        yield running


def load_table(sandbox, table, map_file, **arguments):
    """The data of each record that the load added, by id."""
    before = sandbox.records()
    report = ingest(table, map=map_file, settings=settings_for(sandbox), options=STAMPS, **arguments)
    assert report.status == "complete", report.causes
    added = {record_id: each["data"] for record_id, each in sandbox.records().items() if record_id not in before}
    assert counts(report)["created"] == len(added)
    return added


def master(name, key):
    return f"opendes:master-data--{name}:{quote(key, safe='')}"


def value(name, key):
    return f"opendes:reference-data--{name}:{key}:"


def sodir_rows(table):
    with table.open(encoding="utf-8-sig", newline="") as file:
        return [{column: cell.strip() for column, cell in row.items()} for row in csv.DictReader(file)]


def sodir_records(rows):
    """What the table means, read without the product's code."""
    records = {}
    for row in rows:
        records[master("Organisation", row["wlbDrillingOperator"])] = {"OrganisationName": row["wlbDrillingOperator"]}
        records[master("Well", row["wlbWell"])] = {"FacilityName": row["wlbWell"]}
        records[master("Wellbore", row["wlbNpdidWellbore"])] = sodir_wellbore(row)
        if row["wlbField"]:
            records[master("Field", row["fldNpdidField"])] = {"FieldName": row["wlbField"]}
    return records


def sodir_wellbore(row):
    point = {"type": "AnyCrsPoint", "coordinates": [float(row["wlbEwDesDeg"]), float(row["wlbNsDecDeg"])]}
    position = {
        "type": "AnyCrsFeatureCollection",
        "persistableReferenceCrs": "",
        "features": [{"type": "AnyCrsFeature", "properties": {}, "geometry": point}],
    }
    if row["wlbGeodeticDatum"]:
        position["CoordinateReferenceSystemID"] = value("CoordinateReferenceSystem", "Geographic2D:EPSG::4230")
    field, status = row["fldNpdidField"], row["wlbStatus"]
    data = {
        "FacilityName": row["wlbWellboreName"],
        "WellID": master("Well", row["wlbWell"]) + ":",
        "InitialOperatorID": master("Organisation", row["wlbDrillingOperator"]) + ":",
        "GeoContexts": field and [{"FieldID": master("Field", field) + ":", "GeoTypeID": "Field"}],
        "NameAliases": [
            {"AliasName": row[column], "AliasNameTypeID": value("AliasNameType", key)}
            for column, key in (("wlbWellboreName", "RegulatoryName"), ("wlbNpdidWellbore", "RegulatoryIdentifier"))
        ],
        "FacilityEvents": [
            {
                "FacilityEventTypeID": value("FacilityEventType", key),
                "EffectiveDateTime": "-".join(reversed(row[column].split("."))) + "T00:00:00Z",
            }
            for column, key in (("wlbEntryDate", "Spud"), ("wlbCompletionDate", "RigRelease"))
            if row[column]
        ],
        "FacilityStates": status
        and [{"FacilityStateTypeID": value("FacilityStateType", STATES[status]), "Remark": status}],
        "VerticalMeasurements": [
            {
                "VerticalMeasurementID": name,
                "VerticalMeasurement": float(row[column]),
                "VerticalMeasurementTypeID": value("VerticalMeasurementType", type_key),
                "VerticalMeasurementPathID": value("VerticalMeasurementPath", path),
                "VerticalMeasurementUnitOfMeasureID": value("UnitOfMeasure", "m"),
                **({} if name == "KB" else {"VerticalReferenceID": "KB"}),
            }
            for column, name, type_key, path in MEASUREMENTS
            if row[column]
        ],
        "SpatialLocation": {"AsIngestedCoordinates": position},
    }
    return {name: each for name, each in data.items() if each}


def as_excel_keeps_it(column, cell):
    if column in ("wlbEntryDate", "wlbCompletionDate") and cell:
        return datetime.strptime(cell, "%d.%m.%Y")
    return float(cell) if cell.replace(".", "", 1).isdecimal() else cell or None


def assert_same(stored, expected):
    assert stored.keys() == expected.keys()
    for record_id, data in expected.items():
        assert stored[record_id] == data


def test_the_sodir_map_is_short():
    assert len(SODIR_MAP.read_text().splitlines()) < 60


@pytest.mark.parametrize(("export", "wellbores"), [("2020-08", 1951), ("2022-03", 2012)])
def test_every_stored_value_is_that_of_the_sodir_table(sandbox, osdu_data, export, wellbores):
    table = osdu_data / "sodir-wellbores" / f"{export}.csv"
    stored = load_table(sandbox, table, SODIR_MAP)
    assert sum(":master-data--Wellbore:" in each for each in stored) == wellbores
    assert_same(stored, sodir_records(sodir_rows(table)))


def test_the_sodir_table_as_a_workbook_gives_the_same_records(sandbox, osdu_data, tmp_path):
    rows = sodir_rows(osdu_data / "sodir-wellbores" / "2022-03.csv")
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("Wellbores")
    sheet.append(list(rows[0]))
    for row in rows:
        sheet.append([as_excel_keeps_it(*each) for each in row.items()])
    workbook.save(tmp_path / "wellbores.xlsx")
    assert_same(load_table(sandbox, tmp_path / "wellbores.xlsx", SODIR_MAP), sodir_records(rows))


def test_tops_become_one_marker_set_for_each_wellbore(sandbox):
    def top(name, depth):
        return {"MarkerName": name, "MarkerMeasuredDepth": depth}

    assert load_table(sandbox, EXAMPLES / "tops.csv", EXAMPLES / "tops.yaml") == {
        "opendes:work-product-component--WellboreMarkerSet:Heron%201-tops": {
            "Name": "Tops of Heron 1",
            "WellboreID": "opendes:master-data--Wellbore:Heron%201:",
            "Markers": [top("Utsira", 812.5), top("Balder", 1904), top("Hugin", 2790.25)],
        },
        "opendes:work-product-component--WellboreMarkerSet:Heron%202-tops": {
            "Name": "Tops of Heron 2",
            "WellboreID": "opendes:master-data--Wellbore:Heron%202:",
            "Markers": [top("Utsira", 820), {"MarkerName": "Balder"}],
        },
    }


def test_a_list_of_logs_becomes_work_products_with_their_files(sandbox, tmp_path):
    for name in "heron-1-gr.las", "heron-2-rhob.las":
        (tmp_path / name).write_text(f"~Version of {name}")
    stored = load_table(sandbox, EXAMPLES / "logs.csv", EXAMPLES / "logs.yaml", files=tmp_path)

    def log_of(product):
        (log,) = (dict(stored[each.rstrip(":")]) for each in product["Components"])
        return {"files": [sandbox.file(each.rstrip(":")) for each in log.pop("Datasets")], **log}

    assert len(stored) == 6
    assert {each["Name"]: log_of(each) for each in stored.values() if "Components" in each} == {
        "Gamma ray of Heron 1": {
            "files": [b"~Version of heron-1-gr.las"],
            "Name": "Gamma ray",
            "WellboreID": "opendes:master-data--Wellbore:Heron%201:",
            "TopMeasuredDepth": 800,
            "BottomMeasuredDepth": 2800.5,
        },
        "Density of Heron 2": {
            "files": [b"~Version of heron-2-rhob.las"],
            "Name": "Density",
            "WellboreID": "opendes:master-data--Wellbore:Heron%202:",
            "TopMeasuredDepth": 1200,
        },
    }
    again = ingest(
        EXAMPLES / "logs.csv",
        map=EXAMPLES / "logs.yaml",
        files=tmp_path,
        settings=settings_for(sandbox),
        options=STAMPS,
    )
    assert counts(again) == {"unchanged": 6}
