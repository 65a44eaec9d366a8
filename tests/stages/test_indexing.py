"""verify --search finds what Search lacks, and run --reindex repairs it."""

import json

import pytest

from osdu_ingest import UsageError, ingest, verify
from osdu_ingest.report.text import render_text
from osdu_ingest.sandbox import Sandbox
from osdu_ingest.testing import manifest, well
from tests.support.builders import well_id, wells
from tests.support.loading import cli, counts, load, settings_for, write_json


def search(sandbox, source, seconds=0, **settings):
    return verify(source, settings=settings_for(sandbox, **settings), search=True, search_seconds=seconds)


@pytest.fixture
def source(sandbox, tmp_path):
    """Search shows one of its records, an old version of another, and nothing of the third."""
    load(sandbox, manifest(well("shown"), well("stale")))
    sandbox.fail("storage.write", "not-indexed")
    path = write_json(tmp_path / "wells.json", manifest(well("shown"), well("stale", Name="New"), well("absent")))
    load(sandbox, path, settings={"retry_seconds": 0.5})
    sandbox.recover()
    return path


def test_absent_and_stale_records_are_listed_in_each_format(sandbox, source, tmp_path):
    assert cli(sandbox, "verify", source).returncode == 0
    files = [tmp_path / f"report.{suffix}" for suffix in ("json", "csv", "html")]
    done = cli(sandbox, "verify", source, "--search", "--search-seconds=0.3", *(f"--report={file}" for file in files))
    assert done.returncode == 1
    assert done.stdout.splitlines()[:2] == [f"unindexed   {well_id(key)}" for key in ("stale", "absent")]
    assert done.stdout.endswith("run --reindex.\n3 records: 1 unchanged, 2 unindexed.\n")
    report, table, page = (file.read_text() for file in files)
    assert json.loads(report)["status"] == "differences"
    assert [line.count("--reindex") for line in table.splitlines() if line.startswith("unindexed,")] == [1, 1]
    assert "<h1>Search lacks the latest version of 2 records</h1>" in page
    assert f"{well_id('absent')}\n  Fix   " in render_text(search(sandbox, source))


def test_the_remedy_writes_only_those_records_again(sandbox, source):
    report = ingest(source, settings=settings_for(sandbox), reindex=True)
    assert report.ids == {"unchanged": [well_id("shown")], "updated": [well_id("stale"), well_id("absent")]}
    assert search(sandbox, source).ok
    assert cli(sandbox, "run", source, "--reindex").stdout.startswith("3 records: 3 unchanged.")


def test_a_missing_or_different_record_keeps_that_outcome(sandbox, source):
    report = search(sandbox, manifest(well("stale", Name="Newer"), well("absent"), well("new")))
    assert counts(report) == {"missing": 1, "different": 1, "unindexed": 1}


def test_a_slow_index_is_waited_for():
    with Sandbox(index_lag=1.5) as sandbox:
        load(sandbox, records := manifest(*wells(1000)))
        assert counts(search(sandbox, records, seconds=None)) == {"unchanged": 1000}


def test_an_outage_of_search_is_no_verdict_on_the_records(sandbox, source):
    sandbox.fail("search", "server-error")
    report = search(sandbox, source, retry_seconds=0)
    assert (report.exit_code, counts(report)) == (3, {"unchanged": 3})
    assert "Search" in report.outage
    sandbox.clear_calls()
    report = ingest(source, settings=settings_for(sandbox, retry_seconds=0), reindex=True)
    assert (report.exit_code, sandbox.count("storage.write")) == (3, 0)


@pytest.mark.parametrize(("asked", "seconds"), [(False, 5), (True, -1), (True, float("nan")), (True, "5")])
def test_a_wait_that_cannot_be_meant_is_refused(sandbox, asked, seconds):
    with pytest.raises(UsageError, match="--search-seconds"):
        verify(manifest(well("a")), settings=settings_for(sandbox), search=asked, search_seconds=seconds)
