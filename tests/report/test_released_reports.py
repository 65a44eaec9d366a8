"""Earlier releases wrote the files in `released`, so never regenerate them.

The first release wrote `report.*` from the demo's manifests, and the second wrote `with-history.json`.
"""

import json
from pathlib import Path

import pytest

from osdu_ingest.report.files import render
from osdu_ingest.report.model import Report
from tests.support.pages import rows

RELEASED = Path(__file__).with_name("released")


def without_empty_additions(written, stored):
    if isinstance(stored, dict):
        kept = {key: value for key, value in written.items() if key in stored or value}
        return {key: without_empty_additions(value, stored.get(key)) for key, value in kept.items()}
    if isinstance(stored, list):
        return [without_empty_additions(*pair) for pair in zip(written, stored, strict=True)]
    return written


@pytest.mark.parametrize("name", ["report.json", "with-history.json"])
def test_a_released_report_opens_whole(name):
    stored = json.loads((RELEASED / name).read_bytes())
    assert without_empty_additions(json.loads(Report.read(RELEASED / name).to_json()), stored) == stored


def test_the_page_of_a_report_with_a_history_has_its_changes_and_dependants(show):
    page = show(Report.read(RELEASED / "with-history.json"))
    assert [(change, field) for change, _, field, *_ in rows(page, "changes")] == [
        ("removed", "/data/Source"),
        ("changed", "/data/Name"),
        ("added", "/data/WellId"),
    ]
    assert page.inner_text("#causes .title").endswith("(1 of them through another record)")


def test_changes_without_values_are_shown_by_their_paths():
    report = Report.read(RELEASED / "with-history.json")
    report.changes[0].values = []  # as in the first release
    assert b"    changed  /data/Source\n    changed  /data/Name\n" in render(report, "text")


@pytest.mark.parametrize(("form", "name"), [("text", "report.txt"), ("csv", "report.csv")])
def test_a_released_report_renders_as_it_did(form, name):
    assert (
        render(Report.read(RELEASED / "report.json"), form).splitlines() == (RELEASED / name).read_bytes().splitlines()
    )
