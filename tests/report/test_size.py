"""A report grows in step with its load, and is written without being held as text."""

import json
import tracemalloc

import pydantic_core
import pytest

from harness.paths import SAMPLE_SCHEMAS
from osdu_ingest import validate
from osdu_ingest.records.findings import LONGEST_TEXT, Code, Finding
from osdu_ingest.report.build import build_report
from osdu_ingest.report.files import render, write_report
from osdu_ingest.report.model import Report
from osdu_ingest.state.load import Outcome
from osdu_ingest.state.stages import Stage
from osdu_ingest.state.work_folder import WorkFolder
from osdu_ingest.testing.builders import manifest, reference, well, wellbore, work_product
from tests.support.loading import load
from tests.support.reports import UNKNOWN_FIELD, load_of

FORMS = ("json", "csv", "html", "text")
HUGE = "k" * 200_000


def large_load(records):
    """Every record is rejected and warned of. Each pair of neighbours fails in the same way."""
    large = load_of(*[Outcome.PENDING] * records)
    for index in range(records):
        path = "/".join(["/data", "Name"])  # a new object each time, as validation makes it
        large.reject(index, [Finding(Code.SCHEMA_VIOLATION, path, f"{index // 2} is no string.", "/data/Name is odd")])
        large.warn(index, [UNKNOWN_FIELD])
    return large


def test_equal_findings_are_one_object_also_when_read_back(tmp_path):
    large, work = large_load(12_000), WorkFolder(tmp_path)
    work.write(large, Stage.CHECK)
    read_back = work.read_state(large.parts, Stage.CHECK)
    assert read_back == large.state
    for state in (large.state, read_back):
        assert len({id(findings) for findings in state.findings.values()}) == 6_000
        assert len({id(findings[0].path) for findings in state.findings.values()}) == 1
        assert len({id(warnings) for warnings in state.warnings.values()}) == 1


def test_a_further_finding_does_not_reach_the_records_that_failed_alike():
    large = large_load(2)
    large.reject(0, [UNKNOWN_FIELD])
    assert [len(record.findings) for record in build_report(large).rejected] == [2, 1]


def test_json_written_in_pieces_is_the_json_of_the_whole(tmp_path):
    report = build_report(large_load(2_500))
    write_report(report, tmp_path / "report.json")
    assert (tmp_path / "report.json").read_bytes() == report.to_json() == pydantic_core.to_json(report, indent=1)
    assert Report.read(tmp_path / "report.json") == report


@pytest.mark.parametrize("form", ["json", "csv"])
def test_a_report_is_not_held_in_memory_while_it_is_written(tmp_path, form):
    report = build_report(large_load(30_000))
    tracemalloc.start()
    try:
        write_report(report, tmp_path / "report", form)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < (tmp_path / "report").stat().st_size / 2


def test_a_manifest_written_in_pieces_is_indented_as_a_whole(tmp_path):
    records = [well("a"), well("b"), *work_product("log")]
    validate(manifest(*records), schemas=SAMPLE_SCHEMAS, partition="opendes", resolved_to=tmp_path / "all.json")
    text = (tmp_path / "all.json").read_text()
    assert text == json.dumps(json.loads(text), indent=2) + "\n"
    assert (json.loads(text)["MasterData"], type(json.loads(text)["Data"]["WorkProduct"])) == (records[:2], dict)


def behind(root, count=200):
    """The root, a record that refers to it, and many that refer to that one."""
    link = wellbore("link", root)
    return manifest(root, link, *(well(f"w{number}") | _naming(link) for number in range(count)))


def _naming(target):
    return {"data": {"ExtensionProperties": {"Parent": reference(target)}}}


LOADS_WITH_ONE_HUGE_TEXT = {
    "a key of the root cause": lambda: behind(well("root") | {HUGE: 1}),
    "the id of the root cause": lambda: behind(well(HUGE)),
    "the kind of the root cause": lambda: behind(well("root") | {"kind": f"a:b:master-data--Well:1.0.0{HUGE}"}),
    "a missing reference of the root cause": lambda: behind(well("root") | _naming(well(HUGE))),
    "the name of an unknown section": lambda: manifest(well("a")) | {HUGE: [well(f"w{n}") for n in range(200)]},
    "the key in which copies differ": lambda: manifest(
        well("a", ExtensionProperties={HUGE: 1}), *[well("a", ExtensionProperties={})] * 200
    ),
    "the id of a record with many findings": lambda: manifest(well(HUGE) | {f"key{n}": 1 for n in range(20)}),
}


@pytest.mark.parametrize("place", LOADS_WITH_ONE_HUGE_TEXT)
def test_a_huge_text_is_never_repeated_whole(sandbox, place):
    report = load(sandbox, LOADS_WITH_ONE_HUGE_TEXT[place]())
    assert len(report.rejected) >= (1 if "many findings" in place else 200)
    for form in FORMS:
        assert HUGE[: LONGEST_TEXT + 1].encode() not in render(report, form), form
