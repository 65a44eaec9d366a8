"""The command, as a user runs it."""

import csv
import io
import json
import os
import pty
import resource
import subprocess
import sys

import pytest

from harness.paths import COMMAND, SAMPLE_SCHEMAS
from osdu_ingest.testing import manifest, reference, well, wellbore, work_product
from tests.support.loading import cli, environment_for, write_json


@pytest.fixture
def sound(tmp_path):
    return write_json(tmp_path / "sound.json", manifest(well("a"), well("b"), *work_product("log")))


def test_a_run_prints_its_outcome_writes_its_report_and_leaves_no_work_files(sandbox, tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    write_json(tmp_path / "wells.json", manifest(well("a"), wellbore("b1", well("absent"))))
    result = cli(sandbox, "run", "wells.json", "--report", "out/report.json", cwd=tmp_path)
    report = json.loads((tmp_path / "out" / "report.json").read_text())
    assert (result.returncode, result.stdout.splitlines()[0]) == (1, "2 records: 1 created, 1 rejected.")
    assert report["format"] == 1
    assert report["counts"] == {"created": 1, "updated": 0, "unchanged": 0, "duplicate": 0, "rejected": 1, "pending": 0}
    (rejected,) = report["rejected"]
    assert (rejected["id"], rejected["source"]) == ("opendes:master-data--Wellbore:b1", "wells.json#/MasterData/1")
    assert (rejected["findings"][0]["code"], rejected["findings"][0]["path"]) == ("missing-reference", "/data/WellID")
    assert list((tmp_path / "temporary").iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--concurrency", "0"], "--concurrency must be greater than or equal to 1."),
        (["--url", "osdu.example.com"], "must look like https://host"),
        (["--partition", "a\nb"], "--partition (or OSDU_PARTITION) must consist of letters"),
        (["--name", "a b"], "--name must consist of 1 to 100 letters"),
        (["--var", "NAME"], "is not NAME=VALUE"),
        (["--report", "/dev/null/report.json"], "nothing can be written"),
        (["no-such-file.json"], "no-such-file.json does not exist"),
    ],
)
def test_wrong_usage_exits_2_and_writes_nothing(sandbox, sound, arguments, said):
    result = cli(sandbox, "run", sound, *arguments)
    assert (result.returncode, sandbox.calls) == (2, [])
    assert said in result.stderr


@pytest.mark.parametrize(("source", "option"), [("sound.json", "--report"), (".", "--rejected"), (".", "--resolved")])
def test_an_output_never_replaces_an_input(sandbox, sound, source, option):
    before = sound.read_bytes()
    result = cli(sandbox, "run", source, option, sound, cwd=sound.parent)
    assert (result.returncode, sound.read_bytes(), sandbox.calls) == (2, before, [])


def test_an_output_may_be_a_pipe(sandbox, sound, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with subprocess.Popen([COMMAND, "run", sound, "--report", pipe], env=environment_for(sandbox)):
        assert json.loads(pipe.read_text())["counts"]["created"] == 5
    assert pipe.is_fifo()


def test_a_full_disk_is_no_partial_success(sandbox, sound):
    result = cli(sandbox, "run", sound, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert (result.returncode, result.stderr.strip()) == (3, "Error: [Errno 27] File too large")


def test_without_a_url_it_stops_and_says_so(sound):
    result = cli(None, "run", sound)
    assert result.returncode == 2
    assert "OSDU_URL" in result.stderr


def test_no_readable_input_exits_2_with_the_place(sandbox, tmp_path):
    (tmp_path / "cut.json").write_text('{"MasterData": [\n')
    result = cli(sandbox, "run", tmp_path)
    assert result.returncode == 2
    assert (
        "cut.json: The file is not valid JSON: Expecting value on line 2, column 1, where the file ends."
        in result.stdout
    )


def test_validate_needs_no_settings(sound):
    result = cli(None, "validate", sound, "--schemas", SAMPLE_SCHEMAS)
    assert (result.returncode, result.stdout.splitlines()[0]) == (0, "5 records: 5 valid.")


def test_a_dry_run_predicts_a_partly_changed_load_and_writes_nothing(sandbox, sound, tmp_path):
    cli(sandbox, "run", sound)
    sandbox.legal_tags = {"opendes-public"}
    expired = well("expired") | {"legal": {"legaltags": ["opendes-old"], "otherRelevantDataCountries": ["NO"]}}
    changed = [
        well("a", Name="Renamed") | {"tags": {"t": "1"}},
        well("b"),
        well("new"),
        expired,
        wellbore("c", expired),
    ]
    source = write_json(tmp_path / "changed.json", manifest(*changed))
    sandbox.clear_calls()
    predicted = cli(sandbox, "run", source, "--dry-run")
    outcome = "5 records: 1 created, 1 updated, 1 unchanged, 2 rejected."
    assert (predicted.stdout.splitlines()[0], sandbox.count("storage.write")) == (
        f"Dry run, nothing written. {outcome}",
        0,
    )
    assert "--Well:a\n    added    /tags/t: " in predicted.stdout and "\n    changed  /data/Name: " in predicted.stdout
    assert cli(sandbox, "run", source).stdout.splitlines()[0] == outcome


def test_verify_lists_what_is_missing_or_differs(sandbox, sound):
    cli(sandbox, "run", sound)
    assert cli(sandbox, "verify", sound).returncode == 0
    sandbox.delete(well("a")["id"])
    sandbox.put([well("b", Name="Edited")])
    sandbox.clear_calls()
    result = cli(sandbox, "verify", sound)
    assert (result.returncode, sandbox.count("storage.write")) == (1, 0)
    assert result.stdout.splitlines() == [
        "missing     opendes:master-data--Well:a",
        "differs     opendes:master-data--Well:b at /data/Name",
        '              differs        /data/Name: "Edited" -> "Well"',
        "5 records: 3 unchanged, 1 missing, 1 different.",
    ]


def test_rejected_records_once_corrected_load_alone_and_link_up(sandbox, tmp_path):
    file, log, product = work_product("a")
    log["data"]["Name"] = 404
    log["ancestry"] = {"parents": [reference(file)]}
    source = write_json(
        tmp_path / "in.json", [manifest(file, log, product), manifest(well("sound"), well("w", Name=404))]
    )
    assert cli(sandbox, "run", source, "--rejected", tmp_path / "rejected.json").returncode == 1
    (file_id,) = (each for each in sandbox.records() if "dataset" in each)

    corrected = tmp_path / "corrected.json"
    corrected.write_text((tmp_path / "rejected.json").read_text().replace('"Name": 404', '"Name": "corrected"'))
    assert cli(sandbox, "run", corrected).stdout.splitlines()[0] == "3 records: 3 created."
    stored = sandbox.records()
    (stored_product,) = (each for each in stored.values() if "Components" in each["data"])
    stored_log = stored[stored_product["data"]["Components"][0][:-1]]
    assert stored_log["data"]["Datasets"] == [f"{file_id}:"]
    assert stored_log["ancestry"] == {"parents": [f"{file_id}:{stored[file_id]['version']}"]}


def test_edits_of_the_resolved_load_update_its_records(sandbox, sound, tmp_path):
    resolved = tmp_path / "resolved.json"
    cli(sandbox, "run", sound, "--resolved", resolved)
    resolved.write_text(resolved.read_text().replace("/logs/log.las", "/logs/moved.las"))
    assert cli(sandbox, "run", resolved).stdout.splitlines()[0] == "5 records: 1 updated, 4 unchanged."


def test_schemas_pull_then_validate(sandbox, sound, tmp_path):
    pulled = cli(sandbox, "schemas", "pull", sound, "--to", tmp_path / "schemas")
    assert (pulled.returncode, pulled.stdout.startswith("Saved 4 schemas")) == (0, True)
    assert cli(None, "validate", sound, "--schemas", tmp_path / "schemas").returncode == 0


def test_markup_and_formulas_stay_text_in_the_terminal_and_the_table(sandbox, tmp_path):
    hostile = ["=HYPERLINK(1)", "\t+1", "a;@SUM(1)", "\x1b[2J[red]\nfake line"]
    source = write_json(tmp_path / "in.json", [well("w") | {"id": text, text: 1} for text in hostile])
    printed = cli(sandbox, "run", source, "--report", tmp_path / "report.json").stdout
    assert r"key \x1b[2J[red]\nfake line" in printed
    table = cli(None, "report", tmp_path / "report.json", "--format", "csv").stdout
    ids = {row["id"] for row in csv.DictReader(io.StringIO(table))}
    assert ids == {"'=HYPERLINK(1)", r"\t+1", "a;'@SUM(1)", r"\x1b[2J[red]\nfake line"}


@pytest.mark.parametrize(
    ("name", "start"), [("out.html", "<!doctype html>"), ("out.csv", "\ufeffoutcome,id"), ("out.txt", "5 records")]
)
def test_a_saved_report_renders_as_the_run_itself_would_have(sandbox, sound, tmp_path, name, start):
    cli(sandbox, "run", sound, "--report", tmp_path / "report.json", "--report", tmp_path / f"direct-{name}")
    assert cli(None, "report", tmp_path / "report.json", "-o", tmp_path / name).returncode == 0
    assert (tmp_path / name).read_text() == (tmp_path / f"direct-{name}").read_text()
    assert (tmp_path / name).read_text().lower().startswith(start)


def test_a_file_that_is_no_report_is_wrong_usage(sound):
    result = cli(None, "report", sound)
    assert (result.returncode, "is no report" in result.stderr) == (2, True)


def test_a_terminal_gets_progress_bars(sandbox, sound):
    screen, terminal = pty.openpty()
    environment = environment_for(sandbox) | {"TERM": "xterm"}
    subprocess.run([COMMAND, "run", sound], env=environment, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    drawn = os.read(screen, 2**16).decode(errors="replace")
    os.close(screen), os.close(terminal)
    assert "Saving" in drawn or "Validating" in drawn


def test_help_imports_nothing_heavy_and_the_library_never_imports_airflow():
    script = (
        "import sys, osdu_ingest.cli.main; print({'pydantic', 'requests', 'jsonschema'} & set(sys.modules));"
        "import osdu_ingest.api, osdu_ingest.report.files, osdu_ingest.testing; print('airflow' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["set()", "False"]
