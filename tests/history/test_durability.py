"""Kills, full disks, damage and runs side by side never cost the history a write."""

import gzip
import json
import os
import stat
import subprocess
from pathlib import Path

import pytest

from harness.deployment import wait_for
from harness.paths import COMMAND
from osdu_ingest import ingest, undo
from osdu_ingest.history import index, journal
from osdu_ingest.history.history import History, history_root
from osdu_ingest.sandbox import Faults, Sandbox
from osdu_ingest.testing import well, work_product
from tests.support.builders import edit, wells
from tests.support.loading import cli, counts, environment_for, load, settings_for, write_json


def segments():
    return sorted(Path(os.environ["OSDU_HISTORY"]).rglob("*.json.gz"))


def contents():
    return [json.loads(gzip.decompress(path.read_bytes())) for path in segments()]


def journalled():
    return {event["id"] for segment in contents() for event in segment.get("events", ())}


def killed_when(condition, sandbox, *arguments):
    with subprocess.Popen([COMMAND, *map(str, arguments)], env=environment_for(sandbox)) as process:
        wait_for(condition, "the moment to kill")
        process.kill()
    sandbox.recover()


def test_it_says_who_loaded_what_from_where_and_only_the_user_can_read_it(sandbox, tmp_path):
    source = write_json(tmp_path / "in.json", [well("a")])
    report = load(sandbox, source, countries=["NO"])
    first, last = contents()
    assert (first["run"], first["start"]["options"], last["end"]["status"]) == (
        report.run,
        {"countries": ["NO"]},
        "complete",
    )
    assert first["start"]["inputs"][0]["sha256"] == subprocess.check_output(["sha256sum", source], text=True)[:64]
    assert first["events"] == [{"id": well("a")["id"], "place": f"{source}#/0", "source": well("a")}]
    assert last["results"][0][2] == {well("a")["id"]: sandbox.versions(well("a")["id"])[0]}
    assert {stat.S_IMODE(path.stat().st_mode) for path in (*segments(), segments()[0].parent)} == {0o600, 0o700}


def test_a_dry_run_and_no_history_keep_nothing(sandbox, tmp_path):
    source = write_json(tmp_path / "in.json", well("a"))
    assert [cli(sandbox, "run", source, flag).returncode for flag in ("--dry-run", "--no-history")] == [0, 0]
    assert list(Path(os.environ["OSDU_HISTORY"]).iterdir()) == []


def test_by_default_it_is_in_the_users_state_folder(sandbox, tmp_path, monkeypatch):
    monkeypatch.delenv("OSDU_HISTORY")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    load(sandbox, well("a"))
    assert list(tmp_path.rglob("osdu-ingest/history/*/opendes/journal/*.json.gz"))


def test_it_grows_with_the_changes_and_not_with_the_runs(sandbox):
    load(sandbox, wells(6000))
    before = sum(path.stat().st_size for path in segments())
    assert [counts(load(sandbox, wells(6000))) for _ in range(2)] == [{"unchanged": 6000}] * 2
    assert sum(path.stat().st_size for path in segments()) < before + 2000


@pytest.mark.parametrize("after", [0, 1, 4])
def test_a_kill_loses_no_write_and_the_run_can_be_undone(sandbox, tmp_path, after):
    source = write_json(tmp_path / "in.json", wells(1200))
    sandbox.faults = Faults(rate=0, hang_seconds=3600).fail("storage.write", "lost-reply", times=1, after=after)
    sandbox.fail("storage.write", "hang", after=after)
    killed_when(lambda: any(call.fault == "hang" for call in sandbox.calls), sandbox, "run", source, "--concurrency=2")
    assert set() < sandbox.records().keys() <= journalled()
    assert undo(contents()[0]["run"], settings=settings_for(sandbox)).ok
    assert sandbox.records() == {}
    assert counts(load(sandbox, source)) == {"created": 1200}


def test_an_edit_after_a_killed_runs_write_is_still_theirs(sandbox, tmp_path):
    sandbox.faults = Faults(rate=0, hang_seconds=3600).fail("storage.write", "lost-reply")
    sandbox.fail("storage.read", "hang", after=1)
    killed_when(sandbox.records, sandbox, "run", write_json(tmp_path / "in.json", well("a")))
    edit(sandbox, well("a")["id"], Name="Theirs")
    assert counts(load(sandbox, well("a"))) == {"superseded": 1}


@pytest.mark.parametrize("ending", ["outage", "kill"])
def test_the_next_run_repeats_a_write_that_may_not_be_indexed(sandbox, tmp_path, ending):
    source = write_json(tmp_path / "in.json", well("a"))
    sandbox.faults = Faults(rate=0, hang_seconds=3600).fail("storage.write", "not-indexed", times=1)
    if ending == "outage":
        assert cli(sandbox, "run", source, "--retry-seconds=0").returncode == 3
    else:
        sandbox.fail("storage.write", "hang")
        killed_when(lambda: sandbox.count("storage.write") == 2, sandbox, "run", source)
    assert [counts(load(sandbox, source)) for _ in range(2)] == [{"updated": 1}, {"unchanged": 1}]
    assert cli(sandbox, "verify", source, "--search", "--search-seconds=0").returncode == 0


def test_two_runs_at_once_both_keep_all_their_writes(tmp_path):
    with Sandbox(latency=0.02, write_slots=64) as sandbox:
        sources = [write_json(tmp_path / f"{name}.json", wells(1500, name) + wells(50, "both")) for name in "ab"]
        runs = [subprocess.Popen([COMMAND, "run", source], env=environment_for(sandbox)) for source in sources]
        assert [run.wait() for run in runs] == [0, 0]
        assert journalled() == sandbox.records().keys()
        sandbox.put(each | {"tags": {"theirs": "1"}} for each in sandbox.records().values())
        assert counts(load(sandbox, *sources)) == {"superseded": 3050, "duplicate": 50}


@pytest.mark.parametrize("room", [0, 2])
def test_a_full_disk_stops_the_load_before_the_write(sandbox, monkeypatch, room):
    write_atomically = journal.write_atomically
    with monkeypatch.context() as disk:
        disk.setattr(
            journal,
            "write_atomically",
            lambda path, durable: write_atomically(path if len(segments()) < room else Path("/dev/full")),
        )
        report = load(sandbox, wells(1000), settings={"concurrency": 1})
    assert (report.exit_code, "cannot be written (No space left on device)" in report.outage) == (3, True)
    assert sandbox.records().keys() == journalled()
    assert (
        load(sandbox, wells(1000)).counts["unchanged"] == report.counts["created"] == 50 * (room > 0) + 250 * (room > 1)
    )


def test_a_damaged_file_is_named_with_a_way_to_go_on(sandbox, tmp_path):
    load(sandbox, well("a"))
    damaged = segments()[0]
    damaged.write_bytes(damaged.read_bytes()[:-9])
    report = load(sandbox, well("a", Name="New"))
    assert (counts(report), f"{damaged} is damaged" in report.outage) == ({"pending": 1}, True)
    assert "move it out of that folder" in report.outage
    damaged.rename(tmp_path / "aside")
    assert counts(load(sandbox, well("a", Name="New"))) == {"updated": 1}


def test_a_newer_format_is_not_misread(sandbox):
    load(sandbox, well("a"))
    segments()[0].write_bytes(gzip.compress(b'{"format": 2, "events": 1}'))
    assert "needs a newer osdu-ingest" in load(sandbox, well("a")).outage


def test_a_damaged_index_is_made_again(sandbox):
    for _ in range(2):
        load(sandbox, wells(6000))
    (file,) = Path(os.environ["OSDU_HISTORY"]).rglob("index.zip")
    file.write_bytes(file.read_bytes().replace(b"Well:w17", b"Well:x17"))
    edit(sandbox, well("w17")["id"], Name="Theirs")
    assert counts(load(sandbox, wells(6000))) == {"unchanged": 5999, "superseded": 1}


def test_a_large_run_leaves_the_index_as_the_journal_would_make_it(sandbox, monkeypatch):
    def tables():
        with History(history_root(), settings_for(sandbox)) as history:
            names = history.query("SELECT name FROM sqlite_master WHERE type = 'table'")
            return {name: history.query(f"SELECT * FROM {name}") for (name,) in names}

    monkeypatch.setattr(index, "_EVENTS_WORTH_SAVING", 50)
    sandbox.put(wells(5, "adopted"))
    load(sandbox, wells(100), wells(5, "adopted"), work_product("log"), name="weekly")
    changed = [each | {"tags": {"week": "2"}} for each in wells(99)]
    report = load(sandbox, changed, wells(5, "adopted"), work_product("log"), name="weekly", prune=True)
    assert undo(report.run, settings=settings_for(sandbox)).counts["restored"] == 100
    with monkeypatch.context() as unread:
        unread.setattr(journal.Journal, "read", None)
        saved = tables()
    (file,) = Path(os.environ["OSDU_HISTORY"]).rglob("index.zip")
    assert b'"week"' not in file.read_bytes()
    file.unlink()
    assert saved == tables()


def test_it_may_be_on_an_object_store(sandbox, tmp_path):
    def run():
        return counts(ingest(well("a"), settings=settings_for(sandbox), history=f"memory://{tmp_path.name}/history"))

    assert run() == {"created": 1}
    edit(sandbox, well("a")["id"], Name="Theirs")
    assert (run(), segments()) == ({"superseded": 1}, [])
