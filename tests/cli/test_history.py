"""The command `history`, and `read_history` behind it."""

import csv
import hashlib
import json
import subprocess

import pytest

from harness.paths import COMMAND
from osdu_ingest import UsageError, read_history
from osdu_ingest.history.history import History, history_root
from osdu_ingest.history.journal import FORMAT, Segment
from osdu_ingest.testing import manifest, well
from tests.support.loading import environment_for, load, settings_for, write_json

A, B = well("a")["id"], well("b")["id"]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "wells.json"


@pytest.fixture
def runs(sandbox, file):
    loads = [load(sandbox, write_json(file, manifest(well("b"), well("a", Name=name)))) for name in ("old", "x;=1+1")]
    return [report.run for report in loads]


@pytest.fixture
def history(sandbox):
    def command(*arguments, code=0):
        sandbox.clear_calls()
        environment = environment_for(sandbox)
        del environment["OSDU_TOKEN"]
        done = subprocess.run([COMMAND, "history", *arguments], env=environment, capture_output=True, text=True)
        assert (done.returncode, sandbox.calls) == (code, []), done.stderr
        return done.stdout + done.stderr

    return command


def test_the_runs_are_listed_oldest_first(runs, history):
    first, second = history().splitlines()
    assert first.startswith(runs[0]) and "complete (2 created)" in first
    assert second.startswith(runs[1]) and "complete (1 updated, 1 unchanged)" in second
    assert [row["run"] for row in csv.DictReader(history("--format", "csv")[1:].splitlines())] == runs


def test_a_run_shows_its_inputs_and_writes(runs, history, file):
    text = history(runs[1][:-1])
    assert f"SHA-256 {hashlib.sha256(file.read_bytes()).hexdigest()}" in text
    assert text.endswith(f'1 write:\n  update  {A}  {file}#/MasterData/1\n      /data/Name: "old" -> "x;=1+1"\n')


def test_a_records_story_in_each_format(runs, history, sandbox, file):
    story = json.loads(history(A, "--format", "json"))
    assert [run["id"] for run in story["runs"]] == runs
    told = [(each["run"], each["action"], each["state"], each["version"]) for each in story["writes"]]
    assert told == list(zip(runs, ["create", "update"], ["confirmed"] * 2, sandbox.versions(A), strict=True))
    assert history(f"{A}:").count(f"from {file}#/MasterData/1") == 2
    last = list(csv.DictReader(history(A, "--format", "csv")[1:].splitlines()))[-1]
    assert (last["path"], last["new"]) == ("/data/Name", '"x;\'=1+1"')
    assert last["sha256"] == hashlib.sha256(file.read_bytes()).hexdigest()


def test_a_killed_run_and_its_unconfirmed_writes(sandbox, history):
    run = load(sandbox, manifest(well("a"))).run
    journal = History(history_root(), settings_for(sandbox)).journal
    (journal.folder / journal.names()[-1]).unlink()  # what a run writes after its last request
    assert "killed-or-running" in history()
    assert f"create (unconfirmed)  {A}" in history(run)


def test_a_file_name_cannot_steer_the_terminal(sandbox, history, tmp_path):
    run = load(sandbox, write_json(tmp_path / "a\x1b[2J.json", manifest(well("a")))).run
    assert "\x1b" not in history(run) + history(A) + history(A, "--format", "csv")


def test_a_segment_without_a_start_is_no_run(sandbox, history):
    History(history_root(), settings_for(sandbox)).journal.write(Segment(format=FORMAT, run="checked", order=1))
    assert "has no runs" in history()


def test_what_the_history_does_not_know(runs, history, sandbox, tmp_path):
    assert "has no run nonsense" in history("nonsense", code=2)
    assert "2 runs start with 2" in history("2", code=2)
    assert "has no runs" in history("--history", str(tmp_path / "other"))
    with pytest.raises(UsageError, match="knows no record"):
        read_history(f"{B}x", settings=settings_for(sandbox))
