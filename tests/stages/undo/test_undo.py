import pytest

from osdu_ingest import UsageError, undo
from osdu_ingest.errors import HistoryError
from osdu_ingest.history.journal import Journal
from osdu_ingest.history.recorder import RunIdentity
from osdu_ingest.platform.services import Platform
from osdu_ingest.stages import local_run
from osdu_ingest.stages.pipeline import Job
from osdu_ingest.state.meter import Meter
from osdu_ingest.testing import well, wellbore
from tests.support.builders import OWNERS, STRANGERS, VIEWERS, acl, child_of, edit, ids_of, legal, well_id, wells
from tests.support.loading import cli, codes, counts, load, settings_for, write_json

pytestmark = pytest.mark.usefixtures("instant_waits")

WELL = well("w")
BORE = wellbore("b", WELL)


def take_back(sandbox, report, dry_run=False, **settings):
    return undo(report.run, settings=settings_for(sandbox, **settings), dry_run=dry_run)


def visible(sandbox):
    blocks = ("kind", "acl", "legal", "data", "meta", "tags", "ancestry")
    return {each["id"]: {block: each.get(block) for block in blocks} for each in sandbox.records().values()}


def changing_calls(sandbox):
    return sandbox.count("storage.write") + sandbox.count("storage.delete")


def found_by_search(sandbox, ids):
    with Platform(settings_for(sandbox), Meter()) as platform:
        return platform.search.latest_versions(ids)


def test_it_is_predicted_then_done_then_needless_and_can_be_undone(sandbox):
    load(sandbox, [well("a", X=2**70 + 1) | {"tags": {"t": "1"}}])
    before = visible(sandbox)
    run = load(sandbox, [well("a", Y=2) | {"legal": legal(["opendes-wrong"])}, WELL, BORE])
    after = visible(sandbox)
    prediction = take_back(sandbox, run, dry_run=True)
    assert (prediction.dry_run, prediction.run, visible(sandbox)) == (True, None, after)
    first = take_back(sandbox, run)
    assert counts(first) == counts(prediction) == {"restored": 1, "deleted": 2}
    assert (first.mode, first.undoes, first.exit_code, visible(sandbox)) == ("undo", run.run, 0, before)
    assert first.changes == prediction.changes != []
    sandbox.clear_calls()
    again = take_back(sandbox, run)
    assert (counts(again), again.exit_code, changing_calls(sandbox)) == ({"unchanged": 3}, 0, 0)
    assert (counts(take_back(sandbox, first)), visible(sandbox)) == ({"restored": 3}, after)
    assert (take_back(sandbox, run).ok, visible(sandbox)) == (True, before)


def test_repeating_it_leaves_a_later_load_of_the_same_records_alone(sandbox):
    take_back(sandbox, run := load(sandbox, [WELL]))
    assert counts(load(sandbox, [WELL])) == {"created": 1}
    assert (counts(take_back(sandbox, run)), list(sandbox.records())) == ({"unchanged": 1}, [WELL["id"]])


def test_afterwards_the_older_source_is_the_one_last_loaded(sandbox):
    older, newer = [well("a", X=1), well("b", X=1)], [well("a", X=2), well("b", X=2)]
    load(sandbox, older)
    edit(sandbox, well_id("b"), Y="theirs")
    take_back(sandbox, load(sandbox, newer))
    assert counts(load(sandbox, older)) == {"unchanged": 1, "superseded": 1}
    assert counts(load(sandbox, newer)) == {"updated": 2}
    assert sandbox.records()[well_id("b")]["data"]["Y"] == "theirs"


def test_dependants_are_deleted_first(sandbox):
    take_back(sandbox, load(sandbox, [WELL, BORE]), batch_size=1)
    assert [call.ids for call in sandbox.calls if call.endpoint == "storage.delete"] == [(BORE["id"],), (WELL["id"],)]


def test_a_changed_record_stays_with_all_that_it_now_refers_to(sandbox):
    run = load(sandbox, [WELL, BORE, well("edited"), well("free")])
    edit(sandbox, well_id("edited"), Near=f"{BORE['id']}:")
    report = take_back(sandbox, run)
    assert codes(report) == {"edited": ["changed-since"], "b": ["still-referred-to"], "w": ["still-referred-to"]}
    assert (report.exit_code, report.ids) == (1, {"deleted": [well_id("free")]})


def test_a_later_run_keeps_what_it_changed_or_refers_to_until_it_is_undone(sandbox):
    first = load(sandbox, [WELL, well("a")])
    second = load(sandbox, [BORE, well("a", X=1)])
    report = take_back(sandbox, first)
    assert codes(report) == {"w": ["still-referred-to"], "a": ["changed-since"]}
    assert second.run in report.rejected[0].findings[0].message
    assert (take_back(sandbox, second).ok, take_back(sandbox, first).ok, sandbox.records()) == (True, True, {})


def test_inherited_legal_tags_are_no_change_and_are_taken_back(sandbox):
    child = child_of(WELL, "child")
    first = load(sandbox, [WELL | {"legal": legal(["opendes-first"])}, child])
    before = visible(sandbox)
    second = load(sandbox, [WELL | {"legal": legal(["opendes-second"])}, child])
    assert (counts(take_back(sandbox, second)), visible(sandbox)) == ({"restored": 2}, before)
    assert counts(take_back(sandbox, first)) == {"deleted": 2}


def test_a_refused_restore_is_a_finding_and_keeps_what_the_record_refers_to(sandbox):
    load(sandbox, [well("a") | {"legal": legal(["opendes-expired"])}])
    run = load(sandbox, [well("a", Near=f"{WELL['id']}:"), WELL])
    sandbox.legal_tags = ["opendes-public"]
    assert codes(take_back(sandbox, run)) == {"a": ["invalid-legal"], "w": ["still-referred-to"]}


def test_a_refused_delete_keeps_what_the_record_refers_to(sandbox):
    run = load(sandbox, [WELL, BORE | {"acl": acl(owners=STRANGERS)}, well("free")])
    sandbox.groups = [OWNERS, VIEWERS]
    assert codes(take_back(sandbox, run)) == {"b": ["no-access"], "w": ["still-referred-to"]}
    assert sandbox.records().keys() == {WELL["id"], BORE["id"]}


def test_a_missing_role_stops_it(sandbox):
    run = load(sandbox, wells(3))
    sandbox.can_write = False
    report = take_back(sandbox, run)
    assert (report.exit_code, report.access_denied, counts(report)) == (3, True, {"pending": 3})


@pytest.mark.parametrize(
    "fault",
    ["throttle", "server-error", "lost-reply", "hang", "partial-write", "too-large", "late-write", "not-indexed"],
)
def test_deletes_outlast_faults_and_reach_search(sandbox, fault):
    run = load(sandbox, records := wells(12))
    sandbox.fail("storage.delete", fault, times=1)
    assert counts(take_back(sandbox, run)) == {"deleted": 12}
    assert (sandbox.records(), found_by_search(sandbox, ids_of(records))) == ({}, {})


def test_what_storage_failed_after_doing_it_is_repeated_by_the_next_undo(sandbox):
    load(sandbox, [well("a")])
    run = load(sandbox, [well("a", X=1), WELL])
    for endpoint in "storage.write", "storage.delete":
        sandbox.fail(endpoint, "not-indexed")
        assert take_back(sandbox, run, retry_seconds=0).status == "unfinished"
        sandbox.faults.recover()
    assert counts(take_back(sandbox, run)) == {"unchanged": 1, "deleted": 1}
    assert found_by_search(sandbox, [well_id("a"), WELL["id"]]) == {well_id("a"): sandbox.versions(well_id("a"))[-1]}


def test_a_killed_run_is_undone_as_far_as_it_got(sandbox, monkeypatch):
    load(sandbox, [well("a")])
    before, write = visible(sandbox), Journal.write

    def without_endings(journal, segment):
        if segment.results:
            raise HistoryError("killed")
        write(journal, segment)

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "write", without_endings)
        run = load(sandbox, [well("a", X=1), WELL])
    assert (counts(take_back(sandbox, run)), visible(sandbox)) == ({"restored": 1, "deleted": 1}, before)


def test_attempts_that_share_an_id_are_one_run(sandbox, monkeypatch):
    load(sandbox, [well("a", X=0), well("b", X=0)])
    with monkeypatch.context() as patch:
        patch.setattr(local_run, "Job", lambda *values, **named: Job(*values, **named, run=RunIdentity("shared")))
        load(sandbox, [well("a", X=1), well("b", X=1), well("c", X=1)])
        edit(sandbox, well_id("b"), Y="theirs")
        run = load(sandbox, [well("a", X=2), well("b", X=2), well("c", X=2)])
    report = take_back(sandbox, run)
    assert (report.undoes, codes(report)) == ("shared", {"b": ["changed-since"]})
    assert [each["data"]["X"] for each in sandbox.records().values()] == [0, 2]


def test_a_run_is_named_by_a_unique_start_of_its_id(sandbox):
    runs, settings = [load(sandbox, [well(key)]).run for key in "ab"], settings_for(sandbox)
    for wrong, words in (
        ("2", "2 runs start with"),
        ("x", "has no run x"),
        ("", "has no run"),
        (None, "Expected the id"),
    ):
        with pytest.raises(UsageError, match=words):
            undo(wrong, settings=settings)
    with pytest.raises(UsageError, match="needs the history"):
        undo(runs[0], settings=settings, history=False)
    assert undo(runs[0][:-1], settings=settings).undoes == runs[0]


def test_the_summary_gives_the_command(sandbox, tmp_path):
    summary = cli(sandbox, "run", write_json(tmp_path / "wells.json", [WELL, well("a")])).stdout
    command = summary.partition("To take it back: osdu-ingest ")[2].splitlines()[0].split()
    edit(sandbox, well_id("a"), X=1)
    done = cli(sandbox, *command, "--report", tmp_path / "undo.html")
    assert (done.returncode, done.stdout.splitlines()[0]) == (1, "2 records: 1 rejected, 1 deleted.")
    assert "is undone in part" in (tmp_path / "undo.html").read_text()
