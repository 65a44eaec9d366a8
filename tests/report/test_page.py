import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect

from harness.paths import SAMPLE_SCHEMAS
from harness.public_data import REFERENCE_VALUE_VARIABLES
from osdu_ingest import demo, ingest, validate
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.report.build import build_report
from osdu_ingest.report.model import Report
from osdu_ingest.report.page_pacing import step_lines
from osdu_ingest.report.page_timeline import lay_out
from osdu_ingest.sandbox import Sandbox
from osdu_ingest.state.load import Outcome
from osdu_ingest.testing.builders import manifest, well, wellbore, work_product
from tests.support.builders import well_id
from tests.support.loading import load, settings_for, write_json
from tests.support.pages import cells, downloaded, expect_position, expect_records, sections
from tests.support.reports import load_of, warned_load

SAMPLES = Path(demo.__file__).parent / "manifests"
MARKUP = '</script><!--<script><mark title="\'">{{ 7*7 }}&amp;'


@pytest.fixture(scope="module")
def samples():
    with Sandbox() as sandbox:
        return load(sandbox, SAMPLES)


def test_a_complete_load_shows_no_empty_section(show, sandbox):
    page = show(load(sandbox, manifest(well("a"))))
    assert page.inner_text("h1") == "Every record is on the platform"
    assert sections(page) == ["status", "counts", "records", "inputs", "time"]


def test_an_offline_check_does_not_claim_that_records_are_stored(show):
    page = show(validate(manifest(well("a"), well("b", Name=1)), schemas=SAMPLE_SCHEMAS))
    assert page.inner_text("h1") == "1 of 2 records failed the offline checks"
    assert page.inner_text("#status p") == "Nothing was written The other record passed the offline checks."
    assert page.locator("#counts .outcome").all_inner_texts() == ["rejected", "valid"]


def test_an_unfinished_load_names_the_outage(show, sandbox):
    sandbox.fail("storage.write", "server-error")
    report = load(sandbox, manifest(well("a")), settings={"retry_seconds": 0})
    page = show(report)
    assert page.inner_text("h1") == "The load is unfinished"
    assert page.inner_text("#status .outage") == report.outage
    assert cells(page, "records") == ["pending", "opendes:master-data--Well:a\ninput-1#/MasterData/0"]


def test_without_readable_input_the_files_are_explained(show, sandbox, tmp_path):
    (broken := tmp_path / "in" / "broken.json").parent.mkdir()
    broken.write_text("{")
    notes = write_json(tmp_path / "in" / "notes.json", {"note": 1})
    report = load(sandbox, tmp_path / "in")
    page = show(report)
    assert page.inner_text("h1") == "No readable input"
    assert cells(page, "rejected-files")[:2] == [str(broken), report.rejected_files[0].findings[0].message]
    assert cells(page, "ignored-files") == [str(notes), "holds no record"]


def test_a_dry_run_shows_what_would_change(show, sandbox):
    load(sandbox, manifest(well("a")))
    page = show(load(sandbox, manifest(well("a", Name="Renamed"), well("b", Name=1)), dry_run=True))
    assert page.inner_text("h1") == "1 of 2 records would be rejected"
    assert page.inner_text(".badge") == "Dry run: nothing was written"
    assert cells(page, "changes") == [
        "changed",
        f"{well_id('a')}\ninput-1#/MasterData/0",
        "/data/Name",
        '"Well"',
        '"Renamed"',
    ]


def test_uploads_are_counted_and_listed(show, sandbox):
    samples = [SAMPLES / name for name in ("reference-data.json", "wells.json", "well-log.json")]
    report = ingest(*samples, files=SAMPLES.with_name("files"), settings=settings_for(sandbox))
    (file,) = report.uploads.files
    page = show(report)
    assert page.inner_text("#files") == f"Files: 1 uploaded ({file.size} bytes)."
    assert cells(page, "uploads") == [file.id, "heron-1-gr.las", f"{file.size} bytes"]
    assert page.inner_text(".legend") == f"{len(report.timing.writes)} succeeded"


def test_overridden_copies_name_both_places(show, sandbox):
    page = show(load(sandbox, manifest(well("a"), well("a", Name="Later")), on_conflict="last"))
    assert cells(page, "overridden")[1:] == ["input-1#/MasterData/0", "input-1#/MasterData/1"]


def test_a_surrogate_key_is_found_with_its_derived_id(show, sandbox):
    report = load(sandbox, *(manifest(*work_product(f"log {number}")) for number in range(5)))
    page = show(report)
    page.fill("#derived-ids input", "input-4 key:log")
    expect_position(page, "derived-ids", "1 to 1 of 1")
    key, derived_id, _ = cells(page, "derived-ids")
    assert key == "surrogate-key:log"
    assert derived_id in {each.id for each in report.derived_ids if each.source.startswith("input-4#")}


def test_a_cause_opens_to_its_fix_example_and_missing_ids(show, samples):
    cause = show(samples).locator("#causes details", has_text="1 record refers to 1 missing Well id")
    cause.locator("summary").click()
    for part in ("Add the missing records", "mistakes.json#/MasterData/2", "/data/WellID", "Refers to", "Did you mean"):
        expect(cause).to_contain_text(part)
    expect(cause.locator("li")).to_have_text([f"{SAMPLES / 'mistakes.json'} 1 record", well_id("Tern-2")])


def test_a_warning_opens_to_its_hint_and_records(show):
    page = show(build_report(warned_load()))
    assert page.inner_text("h1") == "Every record is on the platform"
    assert sections(page) == ["status", "counts", "warnings", "records", "inputs"]
    warning = page.locator("#warnings details", has_text="2 records have a field that the schema does not know")
    warning.locator("summary").click()
    for part in ("Correct the field's name", "wells.json#/MasterData/0", "/data/WellId", "Did you mean WellID?"):
        expect(warning).to_contain_text(part)
    assert downloaded(warning.get_by_text("Download records")) == [["id"], [well_id(0)], [well_id(1)]]


def test_a_report_of_the_first_release_has_a_page(show):
    page = show(Report.read(Path(__file__).with_name("released") / "report.json"))
    assert sections(page) == ["status", "counts", "causes", "records", "derived-ids", "time"]
    expect_position(page, "records", "1 to 10 of 14")


def test_a_cause_lists_its_records_by_keyboard(show, samples):
    page = show(samples)
    page.locator("#causes summary").first.press("Enter")
    expect(page.get_by_role("button", name="List these 2 records")).to_be_visible()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect_records(page, "Well:puffin-3", "Wellbore:puffin-3-main")
    page.keyboard.press("Tab")
    expect(page.get_by_label("Filter records by text")).to_be_focused()


def test_filters_combine_and_clear(show, samples):
    page = show(samples)
    page.fill("#records input", "WELLBORE tern")
    expect_records(page, "Wellbore:tern-2-sidetrack", "Wellbore:tern-2-main")
    page.select_option("[name=outcome]", "created")
    expect_records(page, "Wellbore:tern-2-main")
    page.select_option("[name=cause]", label="1 record refers to 1 missing Well id.")
    expect_records(page, "Wellbore:tern-2-sidetrack")
    page.click("[name=clear]")
    expect_position(page, "records", "1 to 10 of 14")
    page.click("#counts [data-outcome=created]")
    expect_position(page, "records", "1 to 10 of 10")


def test_the_text_filter_reads_findings_and_takes_patterns_literally(show, samples):
    page = show(samples)
    page.fill("#records input", "(differs by case)?")
    expect_records(page, "Wellbore:tern-2-sidetrack")
    page.fill("#records input", ".*")
    expect_position(page, "records", "No match")


def test_every_finding_of_a_record_can_be_reached(show, sandbox):
    report = load(sandbox, manifest(well("a", Name=1, SpudDate=1) | {"acl": {}, "legal": {}}))
    page = show(report)
    page.click("#records summary")
    expect(page.locator("#records .finding code")).to_have_text([each.path for each in report.rejected[0].findings])


def test_markup_stays_text_everywhere(show, sandbox, tmp_path):
    write_json(tmp_path / "in" / "notes.json", {"note": 1})
    (tmp_path / "in" / "broken.json").write_text("{")
    load(sandbox, manifest(well("changed")))
    records = [well("changed", Name="New"), well("twice"), well("twice", Name="Later"), *work_product("log")]
    report = load(sandbox, tmp_path / "in", SAMPLES, manifest(*records), dry_run=True, on_conflict="last")
    report.outage, report.warnings = "", build_report(warned_load()).warnings
    ours = {"mode", "status", "code", "limited_by"}

    def marked(value):
        if isinstance(value, dict):
            return {key: each if key in ours else marked(each) for key, each in value.items()}
        if isinstance(value, list):
            return [marked(each) for each in value]
        return f"{value}{MARKUP}" if isinstance(value, str) else value

    page = show(type(report).model_validate(marked(report.model_dump())))
    for summary in page.locator(".groups summary").all():
        summary.click()
    expect(page.locator(".explanation")).to_have_count(len(report.causes) + len(report.warnings))
    assert page.locator("mark").count() == 0
    assert page.locator("script").count() == 2
    places = [".outage", ".title", ".id", ".id ~ small", ".finding code", ".hint", ".verdict"]
    for place in [*places, "td[data-label]:not([data-label=Fix], [data-label=Change], [data-label=Records])"]:
        texts = page.locator(place).all_inner_texts()
        assert texts and all(MARKUP in text for text in texts), place
    assert page.locator(".short-list li").last.inner_text().endswith(MARKUP)
    assert page.locator("[name=cause] option").last.inner_text().endswith(MARKUP)


def test_markup_and_invisible_characters_from_a_manifest_are_spelt_out(show, sandbox):
    page = show(load(sandbox, manifest(well(f"{MARKUP}\u202e\n"))))
    expect_records(page, f"Well:{MARKUP}\\u202e\\n")


def test_the_page_fits_a_phone(show, samples):
    page = show(samples, width=360)
    page.locator("#causes summary").first.click()
    expect(page.locator(".example")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_timeline_marks_throttled_and_failed_writes(show, sandbox):
    sandbox.fail("storage.write", "throttle", times=1)
    sandbox.fail("storage.write", "server-error", times=1)
    report = load(sandbox, manifest(well("a")))
    page = show(report)
    assert page.locator(".legend li").all_inner_texts() == ["1 failed", "1 succeeded", "1 throttled"]
    assert [page.locator(f"rect.{fate}").count() for fate in ("failed", "succeeded", "throttled")] == [1, 1, 1]
    assert page.locator(".stage > :first-child").all_inner_texts() == ["validate", "check references", "save"]
    assert report.timing.verdict.text in page.inner_text(".verdict")
    assert page.locator("#services tr", has_text="Storage").locator("td").all_inner_texts()[2:4] == ["2", "1"]
    assert page.locator("#slowest tbody tr").count() == len(report.timing.slowest)


def test_the_timeline_closes_pauses_and_puts_overlapping_writes_in_lanes(samples):
    stage, write = samples.timing.stages[0], samples.timing.writes[0]
    stages = [stage.model_copy(update={"start": start, "seconds": 4}) for start in (0, 1000)]
    writes = [write.model_copy(update={"start": start, "seconds": 2}) for start in (1000, 1001, 1002)]
    timeline = lay_out(samples.timing.model_copy(update={"stages": stages, "writes": writes}))
    assert [(span.left, span.width) for span, _ in timeline.stages] == [(0, 0.5), (0.5, 0.5)]
    assert [(each.lane, each.left) for each in timeline.writes] == [(0, 0.5), (1, 0.625), (0, 0.75)]
    assert [label for _, label in timeline.ticks] == ["0 s", "2 s", "4 s", "6 s"]


def test_the_timeline_keeps_steps_inside_their_stage_and_knows_a_delete_that_succeeded(samples):
    stage, write = samples.timing.stages[0], samples.timing.writes[0]
    steps = [stage.steps[0].model_copy(update={"seconds": 0.003, "share": 0.5})] * 2
    stages = [stage.model_copy(update={"start": 0, "seconds": 0.005, "steps": steps})]
    writes = [write.model_copy(update={"status": status}) for status in (201, 204, 200, 0)]
    timeline = lay_out(samples.timing.model_copy(update={"stages": stages, "writes": writes}))
    assert [step.left + step.width for step in timeline.stages[0][1]] == pytest.approx([0.6, 1])
    assert [each.fate for each in timeline.writes] == ["succeeded", "succeeded", "failed", "failed"]


def test_100_000_rejections_keep_the_document_small(show, sandbox):
    report = load(sandbox, manifest(wellbore("b", well("absent"))))
    [record], [cause] = report.rejected, report.causes
    numbers = range(100_000)
    report.rejected = [replace(record, id=f"{record.id}{n}", causes=[n % 1000]) for n in numbers]
    report.causes = [cause.model_copy(update={"title": f"Cause {n}", "records": 100}) for n in range(1000)]
    report.causes[110].missing_ids = [f"{record.findings[0].subject}{n}" for n in numbers]
    report.counts["rejected"] = len(numbers)
    page = show(report)
    page.click("#records >> text=Next")
    expect_position(page, "records", "11 to 20 of 100,000")
    assert page.locator("*").count() < 1000
    page.fill("#records input", ":b99999")
    expect_records(page, "Wellbore:b99999")

    for _ in range(9):
        page.click("#causes >> text=Next")
    page.get_by_text("Cause 110", exact=True).click()
    expect(page.locator(".short-list .note")).to_have_text("and 99,994 more, which the download has")
    assert len(downloaded(page.get_by_text("Download missing ids"))) == 1 + 100_000
    page.click("text=List these 100 records")
    expect_position(page, "records", "1 to 10 of 100")
    assert page.locator("#records .id").first.inner_text().endswith(":b110")


def test_findings_that_all_differ_are_all_shown(show):
    large = load_of(*[Outcome.PENDING] * 60_000)
    for index in range(60_000):
        large.reject(index, [Finding(Code.INVALID_RECORD, "/data", f"<{index}> is wrong.\n", hint=f"Write {index}.")])
    page = show(build_report(large))
    page.fill("#records input", "<59999>")
    expect_records(page, "Well:59999")
    assert page.inner_text("#records .finding") == "/data invalid-record\n<59999> is wrong.\\n\nHint Write 59999."


def test_the_reference_values_rejections_fit_the_first_screen(show, osdu_data):
    with Sandbox(schemas=[osdu_data / "osdu-schemas"]) as sandbox:
        report = load(sandbox, osdu_data / "reference-values", variables=REFERENCE_VALUE_VARIABLES)
    page = show(report)
    assert page.inner_text("h1") == "2,962 of 20,667 records rejected"
    assert page.inner_text("#counts [data-outcome=created] strong") == "17,609"
    expect(page.locator("#causes .title")).to_contain_text([cause.title for cause in report.causes])
    assert "missing PropertyType ids" in page.locator("#causes .title").first.inner_text()
    expect(page.locator("#causes details").last).to_be_in_viewport(ratio=1)
    _, *missing = downloaded(page.get_by_text("Download all 932 missing ids"))
    assert {each for (each,) in missing} == set((osdu_data / "reference-values-absent-ids.txt").read_text().split())


def with_writes(report, writes, seconds):
    """`writes` holds the start, seconds, records and status of each."""
    stage, write = report.timing.stages[-1], report.timing.writes[0]
    fields = ("start", "seconds", "records", "status")
    timing = {
        "stages": [stage.model_copy(update={"start": 0, "seconds": seconds, "steps": []})],
        "writes": [write.model_copy(update=dict(zip(fields, each, strict=True))) for each in sorted(writes)],
    }
    return report.model_copy(update={"timing": report.timing.model_copy(update=timing)})


def test_step_lines_follow_the_writes_in_flight_and_the_batch_size(samples):
    # By its rounded times, the last write begins just before the first has ended.
    report = with_writes(samples, [(100, 100.001, 25, 201), (150, 150, 500, 201), (200, 200, 40, 201)], 500)
    in_flight, size = step_lines(lay_out(report.timing))
    assert (in_flight.peak, in_flight.path) == (2, "M100 0H100V-1H150V-2H301V-1H401V0")
    assert (size.peak, size.path) == (500, "M100 0H100V-25H150V-500H201V-40H401V0")


def test_10_000_writes_in_64_lanes_keep_the_page_light(show, samples, tmp_path):
    writes = [(n // 64 + n % 64 / 100, 0.9, 1 + n % 500, 429 if n % 97 == 0 else 201) for n in range(10_000)]
    page = show(with_writes(samples, writes, 160))
    assert page.locator(".pacing strong").all_inner_texts() == ["Writes in flight", "Batch size"]
    assert page.locator(".scale > *").all_inner_texts() == ["64 writes", "0", "500 records", "0"]
    assert 3 * 64 < page.locator(".writes > svg").bounding_box()["height"] < 350
    assert page.locator(".writes path.throttled").get_attribute("d").count("M") == 104
    assert page.locator("*").count() < 1000
    assert (tmp_path / "report.html").stat().st_size < 200_000


@pytest.mark.parametrize("text", [MARKUP, "=1+1", "{{NAMESPACE}}", "{{Key}}", '","Rank":1,"x":"\\', "007", "null"])
def test_text_in_a_cell_stays_text_in_the_record_and_the_page(show, sandbox, tmp_path, text):
    with (tmp_path / "wells.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["Key", "Name", "Choice"], ["sound", text, "known"], ["faulty", "Well", text]])
    mapped = well(None, Name="{{Name}}", Source="{{Choice | lookup('choices')}}") | {"id": "{{Key}}"}
    lookups = {"$lookups": {"choices": {"known": "Known"}}}
    report = ingest(tmp_path / "wells.csv", map=[lookups, mapped], settings=settings_for(sandbox))
    assert sandbox.records().keys() == {well_id("sound")}
    assert sandbox.records()[well_id("sound")]["data"] == {"Name": text, "Source": "Known"}
    ((finding,),) = (each.findings for each in report.rejected)
    assert json.dumps(text)[1:20] in finding.message
    page = show(report)
    expect(page.locator(".finding", has_text=finding.message).first).to_be_visible()
    assert (page.locator("mark").count(), page.locator("script").count()) == (0, 2)
