"""A list is complete, or says that it is cut. A record can be traced to its input."""

import csv
import hashlib

import pytest

from osdu_ingest import ingest
from osdu_ingest.records.findings import Code
from osdu_ingest.report.files import render
from osdu_ingest.report.text import render_text
from osdu_ingest.testing.builders import manifest, reference, well, wellbore
from tests.support.builders import well_id
from tests.support.loading import load, settings_for, write_json


def referring_to(key, targets):
    return well(key, ExtensionProperties={"Links": [reference(target) for target in targets]})


def csv_rows(report):
    return list(csv.DictReader(render(report, "csv").decode("utf-8-sig").splitlines()))


def test_loading_the_missing_ids_takes_one_round(sandbox):
    absent = [*(well(f"absent-{number}") for number in range(50)), wellbore("absent", well("absent-0"))]
    source = manifest(referring_to("a", absent), wellbore("b", well("a")))
    report = load(sandbox, source)
    assert [cause.title for cause in report.causes] == [
        "1 record refers to 50 missing Well ids, and 1 more depends on it.",
        "1 record refers to 1 missing Wellbore id, and 1 more depends on it.",
    ]
    assert {each for cause in report.causes for each in cause.missing_ids} == {each["id"] for each in absent}
    assert f"{well_id('absent-10')} and 47 more, in the HTML or JSON report\n" in render_text(report)
    assert load(sandbox, manifest(*absent), source).ok


@pytest.mark.parametrize(("faults", "is_cut"), [(19, False), (30, True)])
def test_a_cut_list_of_findings_says_so_in_each_format(sandbox, faults, is_cut):
    report = load(sandbox, manifest(well("a") | {f"key{number}": 1 for number in range(faults)}))
    found = [finding.code for finding in report.rejected[0].findings]
    assert found == [Code.INVALID_RECORD] * min(faults, 20) + [Code.MORE_FINDINGS] * is_cut
    for form in "json", "csv", "html":
        assert (b"so there may be more" in render(report, form)) == is_cut, form


@pytest.mark.parametrize("strict", [False, True])
def test_a_cut_list_of_warnings_says_so_once(sandbox, strict):
    report = load(sandbox, manifest(well("a", **{f"Field{number}": 1 for number in range(30)})), strict=strict)
    groups = report.causes if strict else report.warnings
    assert [group.code for group in groups] == [Code.UNKNOWN_FIELD] * 20 + [Code.MORE_FINDINGS]


def test_the_summary_says_where_the_other_causes_are_explained(sandbox):
    report = load(sandbox, manifest(*(well(f"w{number}") | {f"key{number}": 1} for number in range(8))))
    assert "Examples and fixes for 2 more causes are in the HTML or JSON report." in render_text(report)


def test_inputs_places_and_the_files_behind_a_cause_are_named(sandbox, tmp_path):
    contents = [
        [well("a"), well("b", Name=1)],
        [well("c", Name=2), well("d", Name=3), well("e")],
        [wellbore("f", well("b"))],
    ]
    files = [write_json(tmp_path / f"{number}#.json", manifest(*records)) for number, records in enumerate(contents)]
    report = load(sandbox, *files)
    first, second, third = map(str, files)
    assert [(each.name, each.counts) for each in report.inputs] == [
        (first, {"created": 1, "rejected": 1}),
        (second, {"rejected": 2, "created": 1}),
        (third, {"rejected": 1}),
    ]
    assert report.inputs[0].sha256 == hashlib.sha256(files[0].read_bytes()).hexdigest()
    assert list(report.causes[0].files.items()) == [(second, 2), (first, 1)]  # the dependant needs no correction
    assert [(row["id"], row["source"]) for row in csv_rows(report) if row["outcome"] == "created"] == [
        (well_id("a"), f"{first}#/MasterData/0"),
        (well_id("e"), f"{second}#/MasterData/2"),
    ]
    assert f"  Files {second} and {first}\n" in render_text(report)
    assert f"Input: {first}, {second} and {third}\n" in render_text(report)


def test_a_stored_record_of_a_table_names_its_row(sandbox, tmp_path):
    (table := tmp_path / "wells.csv").write_text("Key,Name\na,A\n\nb,B\n")
    report = ingest(table, map=well(None, Name="{{Name}}") | {"id": "{{Key}}"}, settings=settings_for(sandbox))
    assert list(report.ids_with_sources("created")) == [
        (well_id("a"), f"{table}#row/2"),
        (well_id("b"), f"{table}#row/4"),
    ]
