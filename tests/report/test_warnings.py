import csv

from osdu_ingest.records.findings import ADVICE, Code, Finding
from osdu_ingest.report.build import build_report
from osdu_ingest.report.files import render, write_report
from osdu_ingest.report.model import Report
from osdu_ingest.report.text import render_text
from osdu_ingest.state.load import Outcome
from tests.support.builders import well_id
from tests.support.reports import OFF_THE_GLOBE, UNKNOWN_FIELD, load_of, warned_load

FIELD_TITLE = "2 records have a field that the schema does not know (WellId)."
GLOBE_TITLE = "1 record has WGS 84 coordinates that are out of range."
GLOBE_REMEDY = ADVICE[Code.COORDINATES_OUT_OF_RANGE].remedy


def test_warnings_are_grouped_by_cause_without_duplicate_copies():
    warnings = build_report(warned_load()).warnings
    assert [(each.title, each.records, each.ids) for each in warnings] == [
        (FIELD_TITLE, 2, [well_id(0), well_id(1)]),
        (GLOBE_TITLE, 1, [well_id(1)]),
    ]
    assert [example.finding for example in warnings[1].examples] == [OFF_THE_GLOBE]


def test_warnings_change_neither_the_status_nor_the_exit_code():
    report = build_report(warned_load())
    assert (report.status, report.exit_code, report.causes, report.rejected) == ("complete", 0, [], [])


def test_a_warned_record_without_an_id_is_named_by_its_place():
    load = load_of(Outcome.PENDING)
    load.entries[0].id = ""
    load.reject(0, [Finding(Code.INVALID_ID, "/id", "The id is malformed.")])
    load.warn(0, [UNKNOWN_FIELD])
    assert build_report(load).warnings[0].ids == ["wells.json#/MasterData/0"]


def test_the_summary_gives_warnings_after_the_rejections():
    load = warned_load()
    load.reject(3, [Finding(Code.INVALID_ID, "/id", "The id is malformed.")])
    first, *_, rejection, warnings, _ = render_text(build_report(load)).split("\n\n")
    assert first == "4 records: 1 created, 1 unchanged, 1 duplicate, 1 rejected."
    assert rejection.startswith("1 record has an invalid id.")
    assert warnings.splitlines() == [
        "Warnings",
        f"  {FIELD_TITLE} [unknown-field]",
        "    In    wells.json#/MasterData/0, at /data/WellId",
        "    Why   The schema has no field WellId.",
        "    Hint  Did you mean WellID?",
        f"  {GLOBE_TITLE} [coordinates-out-of-range]",
        "    In    wells.json#/MasterData/1, at /data/Location",
        "    Why   The latitude 161.5 is out of range.",
        f"    Fix   {GLOBE_REMEDY}",
    ]


def test_the_summary_cuts_many_warnings_short_and_spells_out_control_characters():
    load = load_of(Outcome.CREATED)
    load.warn(0, [Finding(Code.UNKNOWN_FIELD, f"/\n{n}", "\x1b[2J", f"\n{n}", "\r") for n in range(12)])
    lines = render_text(build_report(load)).split("\n\n")[1].split("\n")
    assert (len(lines), lines[-1]) == (22, "  and 7 more, in the HTML or JSON report")
    assert all(line.isprintable() for line in lines)


def test_the_table_has_a_row_for_each_warning_of_each_record():
    rows = csv.DictReader(render(build_report(warned_load()), "csv").decode("utf-8-sig").splitlines())
    assert [(row["id"], row["code"], row["message"], row["hint"]) for row in rows if row["outcome"] == "warning"] == [
        (well_id(0), "unknown-field", FIELD_TITLE, "Did you mean WellID?"),
        (well_id(1), "unknown-field", FIELD_TITLE, "Did you mean WellID?"),
        (well_id(1), "coordinates-out-of-range", GLOBE_TITLE, GLOBE_REMEDY),
    ]


def test_a_saved_report_keeps_its_warnings(tmp_path):
    report = build_report(warned_load())
    write_report(report, tmp_path / "report.json")
    assert Report.read(tmp_path / "report.json") == report
