import pytest

from osdu_ingest import LoadOptions, UsageError, ingest, undo
from osdu_ingest.errors import HistoryError
from osdu_ingest.history.journal import Journal
from osdu_ingest.report.table import csv_lines
from osdu_ingest.report.text import render_text
from osdu_ingest.testing import well, wellbore
from tests.support.builders import edit, well_id, wells
from tests.support.loading import counts, load, settings_for

pytestmark = pytest.mark.usefixtures("instant_waits")

REST, OLD = wells(9), well("old")
OLD_ID = OLD["id"]


def weekly(sandbox, *sources, **options):
    return load(sandbox, *sources, name="weekly", **options)


def test_a_record_is_withdrawn_until_it_returns_or_is_pruned(sandbox):
    weekly(sandbox, [*REST, OLD])
    for _ in range(2):
        report = weekly(sandbox, REST)
        assert (report.withdrawn, report.pruned, report.ok) == ([OLD_ID], [], True)
    assert OLD_ID in render_text(report)
    assert f"withdrawn,{OLD_ID}," in "".join(csv_lines(report))
    assert weekly(sandbox, [*REST, OLD]).withdrawn == []
    assert weekly(sandbox, REST, prune=True, dry_run=True).pruned == [OLD_ID]
    assert OLD_ID in sandbox.records()
    report = weekly(sandbox, REST, prune=True)
    assert (report.withdrawn, report.pruned, report.ok, OLD_ID in sandbox.records()) == ([], [OLD_ID], True, False)
    assert weekly(sandbox, REST).withdrawn == []
    assert counts(weekly(sandbox, [*REST, OLD])) == {"created": 1, "unchanged": 9}


def test_each_kept_record_has_its_reason(sandbox):
    sandbox.put([well("found")])
    bore = wellbore("bore", well("needed"))
    weekly(sandbox, [*REST, bore, *map(well, ["found", "edited", "shared", "needed", "noted", "gone", "old"])])
    load(sandbox, [well("shared"), well("other")], name="monthly")
    edit(sandbox, well_id("edited"), X=1)
    edit(sandbox, well_id("other"), Near=f"{well_id('noted')}:")
    sandbox.delete(well_id("gone"))
    for dry_run in True, False:
        report = weekly(sandbox, [*REST, bore], prune=True, dry_run=dry_run)
        assert (report.pruned, report.withdrawn, report.ok) == ([OLD_ID], list(report.kept), True)
        assert report.kept == {
            well_id("found"): "No run of this name created it.",
            well_id("edited"): "Somebody else has changed it, at /data/X.",
            well_id("shared"): "It also belongs to the load monthly.",
            well_id("needed"): f"{bore['id']} stays on the platform and refers to it.",
            well_id("noted"): f"{well_id('other')} stays on the platform and refers to it.",
        }


def test_a_reference_that_the_same_run_removes_keeps_nothing(sandbox):
    weekly(sandbox, [*REST, OLD, wellbore("bore", OLD)])
    for dry_run in True, False:
        assert weekly(sandbox, [*REST, wellbore("bore", REST[0])], prune=True, dry_run=dry_run).pruned == [OLD_ID]


@pytest.mark.parametrize(
    ("extra", "options", "words"),
    [
        ("broken.json", {}, "could not be read"),
        ([well(None) | {"kind": "example:wks:master-data--Well:9.9.9"}], {}, "is unknown"),
        ([OLD | {"id": "other:master-data--Well:old"}], {}, "is unknown"),
        ([OLD | {"id": "{{PREFIX}}:master-data--Well:old"}], {}, "is unknown"),
        (REST, {"max_prune": 9.9}, "would delete 1 of 10 records"),
    ],
)
def test_in_doubt_nothing_is_pruned(sandbox, tmp_path, monkeypatch, extra, options, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "broken.json").write_text("{")
    weekly(sandbox, [*REST, OLD])
    report = weekly(sandbox, REST, extra, prune=True, **options)
    assert (report.exit_code, report.withdrawn, sandbox.count("storage.delete")) == (1, [OLD_ID], 0)
    assert words in report.not_pruned
    assert report.not_pruned in render_text(report)


def test_a_rejected_record_with_an_id_is_not_withdrawn(sandbox):
    weekly(sandbox, [*REST, OLD])
    report = weekly(sandbox, [*REST[1:], OLD | {"data": {}}], prune=True)
    assert (report.pruned, report.withdrawn, report.not_pruned) == ([REST[0]["id"]], [], None)


def test_an_outage_prunes_nothing(sandbox):
    weekly(sandbox, [*REST, OLD])
    sandbox.fail("storage.write", "throttle")
    report = weekly(sandbox, [*REST, well("new")], prune=True)
    assert (report.exit_code, report.withdrawn, sandbox.count("storage.delete")) == (3, [OLD_ID], 0)
    assert weekly(sandbox, REST).withdrawn == [OLD_ID]


def test_membership_survives_a_kill(sandbox, monkeypatch):
    write = Journal.write

    def without_endings(journal, segment):
        if segment.results:
            raise HistoryError("killed")
        write(journal, segment)

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "write", without_endings)
        assert weekly(sandbox, [*REST, OLD]).outage
    assert weekly(sandbox, REST, prune=True).pruned == [OLD_ID]


def test_a_delete_that_storage_failed_after_doing_it_is_repeated(sandbox):
    weekly(sandbox, [*REST, OLD])
    sandbox.fail("storage.delete", "not-indexed")
    assert weekly(sandbox, REST, prune=True, settings={"retry_seconds": 0}).withdrawn == [OLD_ID]
    sandbox.faults.recover()
    assert weekly(sandbox, REST, prune=True).pruned == [OLD_ID]


def test_undo_takes_back_the_prune_and_the_membership(sandbox):
    sandbox.put([well("found")])
    weekly(sandbox, [*REST, OLD])
    run = weekly(sandbox, [*REST, well("found"), well("new")], prune=True).run
    assert counts(undo(run, settings=settings_for(sandbox))) == {"deleted": 1, "restored": 1}
    assert weekly(sandbox, REST).withdrawn == [OLD_ID]
    assert weekly(sandbox, REST, prune=True).pruned == [OLD_ID]


def test_undo_restores_no_reference_to_what_a_later_run_pruned(sandbox):
    weekly(sandbox, [*REST, OLD, wellbore("bore", OLD)])
    moved = weekly(sandbox, records := [*REST, wellbore("bore", REST[0])])
    weekly(sandbox, records, prune=True)
    (rejected,) = undo(moved.run, settings=settings_for(sandbox)).rejected
    assert f"refers to {OLD_ID}, which a later run deleted" in rejected.findings[0].message


@pytest.mark.parametrize(("options", "history"), [({"prune": True}, None), ({"name": "weekly"}, False)])
def test_wrong_usage_comes_before_any_call(sandbox, options, history):
    with pytest.raises(UsageError, match="--name"):
        ingest(REST, settings=settings_for(sandbox), options=LoadOptions(**options), history=history)
    assert sandbox.calls == []
