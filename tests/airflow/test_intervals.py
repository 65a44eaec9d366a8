"""When an earlier interval is superseded, and when it is not."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from osdu_ingest import undo
from osdu_ingest.history.journal import Journal
from osdu_ingest.testing import well, work_product
from tests.airflow.chains import land, report_of
from tests.airflow.deliveries import DAY_1, DAY_2, DAY_3, names, put
from tests.airflow.payloads import SAVE
from tests.support.loading import counts, settings_for


class Killed(BaseException):
    pass


@pytest.fixture
def deliver(root):
    return lambda folder, **named: put(root / folder / "x.json", *(well(key, Name=named[key]) for key in named))


def test_after_an_outage_on_a_later_day_a_corrected_day_loads(run_operator, deliver, sandbox):
    deliver(DAY_1, a="typo")
    deliver(DAY_2, a="2")
    land(run_operator, DAY_1)
    sandbox.fail("storage.write", "throttle")
    assert SAVE in land(run_operator, DAY_2)["errors"]
    sandbox.recover()
    deliver(DAY_1, a="1")
    assert (counts(report_of(land(run_operator, DAY_1))), names(sandbox)) == ({"updated": 1}, {"a": "1"})
    land(run_operator, DAY_2)
    assert (counts(report_of(land(run_operator, DAY_1))), names(sandbox)) == ({"superseded": 1}, {"a": "2"})


@pytest.mark.parametrize("landed", [True, False])
@pytest.mark.parametrize("stored_before", [True, False])
def test_a_killed_interval_counts_for_the_writes_that_landed(
    run_operator, deliver, sandbox, monkeypatch, landed, stored_before
):
    deliver(DAY_1, a="typo")
    deliver(DAY_2, a="2")
    if stored_before:
        land(run_operator, DAY_1)
    write = Journal.write

    def until_the_request(self, segment):
        if segment.results or segment.end:
            raise Killed
        write(self, segment)

    if not landed:
        sandbox.fail("storage.write", "throttle")
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Journal, "write", until_the_request)
        land(run_operator, DAY_2)
    sandbox.recover()
    deliver(DAY_1, a="1")
    assert (land(run_operator, DAY_1)["errors"], names(sandbox)) == ({}, {"a": "2" if landed else "1"})


def test_a_later_day_claims_what_it_found_unchanged_or_left_to_others(run_operator, deliver, sandbox):
    deliver(DAY_1, a="same", b="same")
    deliver(DAY_2, a="same", b="same")
    land(run_operator, DAY_1)
    sandbox.put([well("b", Name="theirs")])
    assert counts(report_of(land(run_operator, DAY_2))) == {"unchanged": 1, "superseded": 1}
    deliver(DAY_1, a="1", b="1")
    assert counts(report_of(land(run_operator, DAY_1))) == {"superseded": 2}


def test_a_claim_is_void_once_the_record_was_created_anew(run_operator, deliver, sandbox):
    deliver(DAY_2, a="2")
    land(run_operator, DAY_2)
    sandbox.delete(well("a")["id"])
    deliver(DAY_1, a="typo")
    assert counts(report_of(land(run_operator, DAY_1, {"on_drift": "overwrite"}))) == {"created": 1}
    deliver(DAY_1, a="1")
    assert (counts(report_of(land(run_operator, DAY_1))), names(sandbox)) == ({"updated": 1}, {"a": "1"})


@pytest.mark.parametrize("named", [DAY_1, f"{DAY_1}/x.json", f"./{DAY_1}/"])
def test_a_named_day_ranks_as_its_interval(run_operator, deliver, sandbox, named):
    deliver(DAY_1, a="1", b="typo")
    deliver(DAY_2, a="2")
    deliver(DAY_3, b="3")
    for day in DAY_1, DAY_2:
        land(run_operator, day)
    deliver(DAY_1, a="1", b="1")
    land(run_operator, None, {"files": [named]})
    assert names(sandbox) == {"a": "2", "b": "1"}
    land(run_operator, DAY_3)
    assert names(sandbox) == {"a": "2", "b": "3"}


def test_each_record_of_several_folders_ranks_as_the_latest_that_has_it(run_operator, deliver, sandbox):
    deliver(DAY_1, old="1", both="same", lost="1")
    deliver(DAY_2, old="2", both="2", new="2", lost="2", fixed="2")
    deliver(DAY_3, both="same", new="3", lost="3")
    deliver("fixes", fixed="fix")
    run_operator.triggered_at = datetime(2026, 4, 1, tzinfo=UTC)
    land(run_operator, DAY_2)
    expected = {"old": "2", "both": "same", "new": "3", "lost": "2", "fixed": "fix"}
    land(run_operator, None, {"files": [DAY_1, DAY_3, "fixes"], "on_conflict": "first"})
    assert names(sandbox) == expected
    land(run_operator, DAY_2)
    assert names(sandbox) == expected


def test_a_named_day_of_a_weekly_dag_ranks_as_its_week(run_operator, deliver, sandbox):
    deliver(DAY_2, a="typo")
    land(run_operator, DAY_1, days=7, period="week")
    deliver(DAY_2, a="right")
    land(run_operator, None, {"files": [DAY_2]}, period="week")
    assert names(sandbox) == {"a": "right"}


def test_a_named_day_is_not_superseded_by_its_own_run_on_another_schedule(run_operator, deliver, sandbox):
    deliver(DAY_1, a="typo")
    land(run_operator, f"{DAY_1}T06:00")
    deliver(DAY_1, a="right")
    land(run_operator, None, {"files": [DAY_1]})
    assert names(sandbox) == {"a": "right"}


def test_an_earlier_day_prunes_nothing_that_a_later_day_added(run_operator, deliver, sandbox):
    conf = {"load_name": "wells", "prune": True, "max_prune": 100}
    deliver(DAY_1, a="1")
    deliver(DAY_2, a="1", b="2")
    deliver(DAY_3, a="1")
    seen = []
    for day in DAY_1, DAY_2, DAY_1, DAY_3:
        report = report_of(land(run_operator, day, conf))
        seen.append(("".join(sorted(names(sandbox))), report.withdrawn))
    assert seen == [("a", []), ("ab", []), ("ab", []), ("a", [])]


def test_an_earlier_day_brings_back_nothing_that_a_later_day_pruned(run_operator, deliver, sandbox):
    conf = {"load_name": "wells", "prune": True, "max_prune": 100}
    deliver(DAY_1, a="1", b="1")
    deliver(DAY_2, a="1")
    reports = [report_of(land(run_operator, day, conf)) for day in (DAY_1, DAY_2, DAY_1)]
    assert (counts(reports[-1]), names(sandbox)) == ({"superseded": 2}, {"a": "1"})


def test_undoing_a_day_ends_its_claims_and_no_others(run_operator, deliver, sandbox, tmp_path):
    def undone(run):
        return undo(run, settings=settings_for(sandbox), history=tmp_path / "osdu-work" / "history").run

    def reprocessed(day):
        return counts(report_of(land(run_operator, day))), names(sandbox)["a"]

    for day, name in (DAY_1, "1"), (DAY_2, "2"), (DAY_3, "3"):
        deliver(day, a=name)
        last = report_of(land(run_operator, day)).run
    first_undo = undone(last)
    assert reprocessed(DAY_1) == ({"superseded": 1}, "2")
    second_undo = undone(first_undo)
    assert reprocessed(DAY_2) == ({"superseded": 1}, "3")
    undone(second_undo)
    deliver(DAY_2, a="corrected")
    assert reprocessed(DAY_2) == ({"updated": 1}, "corrected")


def test_correcting_the_rejected_file_and_then_the_source_leaves_one_work_product(run_operator, root, sandbox):
    def with_name(name):
        file, log, product = work_product("a")
        log["data"]["Name"] = name
        return file, log, product

    put(root / DAY_1 / "x.json", *with_name(404))
    rejected = Path(land(run_operator, DAY_1)["report"]).with_name("rejected.json")
    (root / "fixes").mkdir()
    (root / "fixes" / "x.json").write_text(rejected.read_text().replace(": 404", ': "corrected"'))
    assert counts(report_of(land(run_operator, None, {"files": ["fixes"]}))) == {"created": 2}
    put(root / DAY_1 / "x.json", *with_name("corrected"))
    assert (land(run_operator, DAY_1)["errors"], len(sandbox.records())) == ({}, 3)


@pytest.fixture
def released(tmp_path, sandbox, deliver):
    """As release 0.1 left it: day 1 stored a, b and c, day 2 stored a, and an outage left day 3's a and b pending."""
    work = shutil.copytree(Path(__file__).parent / "released_work_folder", tmp_path / "osdu-work")
    sandbox.put([well("a", Name="2"), well("b", Name="1"), well("c", Name="1")])
    deliver(DAY_1, a="new", b="new", c="new")
    return work


def test_a_ledger_is_taken_over_without_what_was_left_pending(run_operator, released, deliver, sandbox):
    before = {path: path.read_bytes() for path in released.rglob("*.json")}
    assert counts(report_of(land(run_operator, DAY_1, {"dry_run": True}))) == {"superseded": 1, "updated": 2}
    assert not (released / "history").exists()
    land(run_operator, DAY_1)
    assert names(sandbox) == {"a": "2", "b": "new", "c": "new"}
    assert {path: path.read_bytes() for path in before} == before
    shutil.rmtree(released / "ledgers")
    assert counts(report_of(land(run_operator, DAY_1))) == {"superseded": 1, "unchanged": 2}
    deliver(DAY_2, a="corrected")
    land(run_operator, DAY_2)
    assert names(sandbox)["a"] == "corrected"


def test_without_its_reports_a_ledger_is_believed(run_operator, released):
    shutil.rmtree(released / "reports")
    assert counts(report_of(land(run_operator, DAY_1))) == {"superseded": 2, "updated": 1}


def test_a_ledger_still_counts_with_the_history_off(run_operator, released, monkeypatch):
    monkeypatch.setenv("AIRFLOW__OSDU__HISTORY", "off")
    assert counts(report_of(land(run_operator, DAY_1))) == {"superseded": 1, "updated": 2}
