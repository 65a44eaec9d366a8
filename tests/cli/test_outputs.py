"""An output never costs an input or another output, and the exit code says what happened on the platform."""

import json
import os
import shutil
import subprocess

import pytest

from harness.paths import COMMAND, SAMPLE_SCHEMAS
from osdu_ingest import OutputError, UsageError, ingest
from osdu_ingest.testing import manifest, well
from tests.support.loading import cli, environment_for, settings_for, write_json


@pytest.fixture
def folder(tmp_path):
    write_json(tmp_path / "in" / "wells.json", manifest(well("a")))
    write_json(tmp_path / "sequence.json", [{"FileName": "in/wells.json"}])
    shutil.copytree(SAMPLE_SCHEMAS, tmp_path / "schemas")
    (tmp_path / "link.json").symlink_to("in/wells.json")
    (tmp_path / "loop").symlink_to("loop")
    os.link(tmp_path / "in" / "wells.json", tmp_path / "twin.json")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("run in --report in/wells.json", "is an input"),
        ("verify in --report in/wells.json", "is an input"),
        ("run in --report link.json", "is an input"),
        ("run in --report twin.json", "is an input"),
        ("run sequence.json --report in/wells.json", "is an input"),
        ("run sequence.json --rejected sequence.json", "is an input"),
        ("validate in --schemas schemas --report schemas/AbstractRecord.1.0.0.json", "is an input"),
        ("report twin.json -o in/wells.json", "is an input"),
        ("run in --report out.json --rejected in/../out.json", "two outputs"),
        ("run in --rejected out.json --resolved out.json", "two outputs"),
        ("run in --report out --rejected out/rejected.json", "both an output and the folder"),
        ("run in --rejected a.json --rejected b.json", "only once"),
        ("run in --rejected in", "is a folder"),
        ("run in --rejected twin.json/out.json", "nothing can be written"),
        ("run in --rejected loop/out.json", "nothing can be written"),
        (f"run in --report {'x' * 300}.json", "nothing can be written"),
        ("run in --resolved nowhere://bucket/out.json", "Cannot open nowhere://"),
    ],
)
def test_a_bad_output_is_refused_before_anything_is_written(sandbox, folder, arguments, said):
    before = contents(folder)
    result = cli(sandbox, *arguments.split(), cwd=folder)
    assert (result.returncode, sandbox.calls, contents(folder)) == (2, [], before)
    assert said in result.stderr


def test_the_api_checks_its_outputs_first(sandbox, folder):
    with pytest.raises(UsageError, match="nothing can be written"):
        ingest(well("a"), settings=settings_for(sandbox), rejected_to=folder / "twin.json" / "rejected.json")
    assert sandbox.calls == []


def test_reports_in_the_input_folder_can_be_written_again(sandbox, folder):
    for outcome in ("created", "unchanged"):
        assert cli(sandbox, "run", "in", "--report=in/r.json", "--report=in/r.csv", cwd=folder).returncode == 0
        assert json.loads((folder / "in" / "r.json").read_text())["counts"][outcome] == 1


@pytest.mark.parametrize(("command", "stream"), [("run", "/dev/stdout"), ("verify", "/dev/fd/1")])
def test_an_output_on_a_redirected_stream_is_added_to_its_file_without_the_summary(sandbox, folder, command, stream):
    (log := folder / "log.txt").write_text("Earlier lines.\n")
    line = f"{COMMAND} {command} in --report {stream} >> log.txt 2> summary.txt"
    subprocess.run(["bash", "-c", line], cwd=folder, env=environment_for(sandbox))
    first, _, report = log.read_text().partition("\n")
    assert (first, sum(json.loads(report)["counts"].values())) == ("Earlier lines.", 1)
    assert "1 record: 1 " in (folder / "summary.txt").read_text()
    assert list(folder.glob("log.txt*")) == [log]


@pytest.mark.parametrize(("name", "warned"), [("in/out.json", True), ("in/.out.json", False), ("out.json", False)])
def test_records_that_are_written_into_the_input_folder_get_a_warning(sandbox, folder, caplog, name, warned):
    ingest(folder / "in", settings=settings_for(sandbox), resolved_to=folder / name, report_to=folder / "in/r.csv")
    assert ["the next run will read it" in each for each in caplog.messages] == [True] * warned


def test_an_output_that_fails_afterwards_costs_neither_the_others_nor_the_result(sandbox, folder):
    result = cli(sandbox, "run", "in", "--report", "/dev/full", "--report", "r.json", cwd=folder)
    assert (result.returncode, result.stdout.splitlines()[0]) == (3, "1 record: 1 created.")
    assert "/dev/full could not be written: No space left" in result.stderr
    assert json.loads((folder / "r.json").read_text())["status"] == "complete"
    with pytest.raises(OutputError) as raised:
        ingest(well("a"), settings=settings_for(sandbox), resolved_to="/dev/full")
    assert raised.value.report.counts["unchanged"] == 1


@pytest.mark.parametrize("redirection", [">&- 2>&-", ">/dev/full 2>/dev/full", "2>&1 | true"])
@pytest.mark.parametrize("code", [0, 1, 2, 3])
def test_the_exit_code_does_not_depend_on_the_terminal(sandbox, tmp_path, redirection, code):
    write_json(tmp_path / "in.json", [well("a"), well("b", Name=5 if code == 1 else "b")])
    if code == 3:
        sandbox.fail("storage.write", "throttle")
    command = f"set -o pipefail; {COMMAND} run in.json --retry-seconds {-1 if code == 2 else 0} {redirection}"
    assert subprocess.run(["bash", "-c", command], cwd=tmp_path, env=environment_for(sandbox)).returncode == code


def test_a_terminal_that_lacks_a_character_gets_its_escape(sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    result = cli(sandbox, "run", write_json(tmp_path / "in.json", [well("a"), well("b", SpudDate="北")]))
    assert (result.returncode, result.stderr) == (1, "")
    assert r'"\u5317" is not in the format' in result.stdout
