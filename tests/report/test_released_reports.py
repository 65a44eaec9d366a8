"""The files in `released` were written by the first release, from the demo's manifests. Never regenerate them."""

import json
from pathlib import Path

import pytest

from osdu_ingest.report.files import render
from osdu_ingest.report.model import Report

RELEASED = Path(__file__).with_name("released")


def test_a_released_report_opens_whole():
    stored = json.loads((RELEASED / "report.json").read_bytes())
    written = json.loads(Report.read(RELEASED / "report.json").to_json())
    assert {key: written[key] for key in stored} == stored
    assert not any(written[key] for key in written.keys() - stored.keys())


@pytest.mark.parametrize(("form", "name"), [("text", "report.txt"), ("csv", "report.csv")])
def test_a_released_report_renders_as_it_did(form, name):
    assert (
        render(Report.read(RELEASED / "report.json"), form).splitlines() == (RELEASED / name).read_bytes().splitlines()
    )
