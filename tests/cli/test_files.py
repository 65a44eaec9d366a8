"""What a user sees of uploads: the report, the progress, and the checks of stored files."""

import csv
import io
import logging
import os
import pty
import subprocess

import pytest

from harness.paths import COMMAND, SAMPLE_SCHEMAS
from osdu_ingest import LoadOptions, ingest, validate, verify
from osdu_ingest.report.files import render
from osdu_ingest.report.model import Report
from osdu_ingest.report.sentences import REUPLOAD, files_line
from osdu_ingest.sandbox import Sandbox
from osdu_ingest.state.meter import UPLOADING, LoggedProgress
from osdu_ingest.testing import manifest, record, well, work_product
from tests.support.builders import edit
from tests.support.loading import cli, counts, environment_for, settings_for, write_json

A = "opendes:dataset--File.Generic:a"


def dataset(key, name, **top_level):
    return record("dataset--File.Generic", key, {"DatasetProperties": {"FileSourceInfo": {"Name": name}}}, **top_level)


@pytest.fixture
def folder(tmp_path):
    """Holds a manifest and its two files."""
    write_json(tmp_path / "in" / "logs.json", manifest(dataset("a", "a.las"), dataset("b", "b.las")))
    (tmp_path / "in" / "a.las").write_bytes(b"a" * 1500)
    (tmp_path / "in" / "b.las").write_bytes(b"b" * 500)
    return tmp_path / "in"


def upload(sandbox, folder, **arguments):
    return ingest(folder, files=folder, settings=settings_for(sandbox), **arguments)


def point_elsewhere(sandbox, dataset_id, path):
    """The record keeps its checksum, so only a download can tell."""
    stored = sandbox.records()[dataset_id]["data"]["DatasetProperties"]["FileSourceInfo"]
    edit(sandbox, dataset_id, DatasetProperties={"FileSourceInfo": stored | {"FileSource": path}})


def path_of(sandbox, dataset_id):
    return sandbox.records()[dataset_id]["data"]["DatasetProperties"]["FileSourceInfo"]["FileSource"]


def test_the_report_says_what_became_of_each_file(sandbox, folder, tmp_path):
    assert files_line(upload(sandbox, folder)) == "Files: 2 uploaded (2.0 kB)."
    (folder / "a.las").write_bytes(b"new")
    (folder / "c.las").write_bytes(b"c")
    write_json(folder / "more.json", dataset("c", "c.las", acl={}))
    result = cli(sandbox, "run", folder, "--files", folder, "--report", tmp_path / "report.json")
    assert "1 uploaded (3 bytes), 1 already on the platform (500 bytes), 1 not uploaded (1 byte)." in result.stdout
    report = Report.read(tmp_path / "report.json")
    assert [(file.id, file.path, file.size) for file in report.uploads.files] == [(A, "a.las", 3)]
    rows = csv.DictReader(io.StringIO(render(report, "csv").decode("utf-8-sig")))
    assert [(row["id"], row["source"]) for row in rows if row["outcome"] == "uploaded file"] == [(A, "a.las")]
    assert [write.operation for write in report.timing.writes] == ["register"]


def test_the_dry_run_says_what_would_be_uploaded(sandbox, folder):
    printed = cli(sandbox, "run", folder, "--files", folder, "--dry-run").stdout
    assert "Files: 2 would be uploaded (2.0 kB)." in printed
    assert f"Files to upload\n  a.las (1.5 kB) for {A}\n" in printed
    assert sandbox.uploaded_bytes == 0


@pytest.mark.parametrize("content", ["{", '{"depth": 1}', '[{"depth": 1}]', '[{"kind": "sand", "data": {"top": 1}}]'])
def test_a_data_file_among_the_manifests_is_neither_ignored_nor_rejected(folder, content):
    (folder / "tops.json").write_text(content)
    (folder / "unused.las").write_text("unused")
    write_json(folder / "with-tops.json", dataset("tops", "tops.json"))
    report = validate(folder, files=folder, schemas=SAMPLE_SCHEMAS)
    assert (report.ok, counts(report)) == (True, {"valid": 3})
    assert [file.source for file in report.ignored_files] == [str(folder / "unused.las")]
    assert files_line(report) == "Files: 3 found (2.0 kB)."


def test_a_manifest_stays_one_when_a_dataset_uses_it_or_a_file_of_its_name(folder, tmp_path):
    write_json(folder / "wells.json", well("a"))
    write_json(folder / "copy.json", dataset("copy", "wells.json"))
    (broken := tmp_path / "other" / "wells.json").parent.mkdir()
    broken.write_text("{")
    report = validate(folder, broken.parent, files=folder, schemas=SAMPLE_SCHEMAS)
    assert (counts(report), [file.source for file in report.rejected_files]) == ({"valid": 4}, [str(broken)])


def test_the_verdict_names_slow_uploads(folder):
    with Sandbox(latency=0.001, slow={"upload": 30_000}) as sandbox:
        verdict = upload(sandbox, folder).timing.verdict
    assert (verdict.limited_by, verdict.text.partition(":")[0]) == ("uploads", "Limited by uploads")


def test_the_log_shows_bytes_and_rate_while_uploads_and_writes_take_turns(caplog):
    progress = LoggedProgress(every_seconds=-1)
    with caplog.at_level(logging.INFO):
        for activity, done in (UPLOADING, 0), ("Saving", 1), (UPLOADING, 2_500_000):
            progress(activity, done, 10**9)
    (message,) = caplog.messages
    assert message.startswith("Uploading: 2.5 MB of 1.0 GB, ") and message.endswith("B a second")


def test_a_terminal_shows_bytes_and_rate(sandbox, folder):
    screen, terminal = pty.openpty()
    environment = environment_for(sandbox) | {"TERM": "xterm", "COLUMNS": "120"}
    command = [COMMAND, "run", folder, "--files", folder]
    subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    drawn = os.read(screen, 2**16).decode(errors="replace")
    os.close(screen), os.close(terminal)
    assert "Uploading" in drawn and " of 2.0 kB, " in drawn


def test_verify_compares_checksums_without_downloading(sandbox, folder):
    upload(sandbox, folder)
    assert cli(sandbox, "verify", folder, "--files", folder).returncode == 0
    (folder / "a.las").write_bytes(b"A" * 1500)
    result = cli(sandbox, "verify", folder, "--files", folder)
    assert (result.returncode, sandbox.count("download")) == (1, 0)
    assert f"differs     {A} at " in result.stdout and "/Checksum" in result.stdout
    assert "Files: 1 missing or different (1.5 kB), 1 already on the platform (500 bytes)." in result.stdout


@pytest.mark.parametrize("history", [[], ["--no-history"]])
@pytest.mark.parametrize("fault", ["is absent", "has other bytes"])
def test_a_download_finds_a_damaged_file_and_the_remedy_cures_it(sandbox, folder, fault, history):
    upload(sandbox, folder)
    other = path_of(sandbox, "opendes:dataset--File.Generic:b")
    point_elsewhere(sandbox, A, f"{other}-gone" if fault == "is absent" else other)
    arguments = [folder, "--files", folder, *history]
    assert cli(sandbox, "verify", *arguments).returncode == 0
    found = cli(sandbox, "verify", *arguments, "--download")
    assert found.returncode == 1
    assert f"differs     {A}: The platform's copy of a.las {fault}.\n" in found.stdout
    assert f"{REUPLOAD}\nFiles: 1 missing or different (1.5 kB), 1 already" in found.stdout
    cured = cli(sandbox, "run", *arguments, "--download")
    assert (cured.returncode, sandbox.file(A)) == (0, b"a" * 1500)
    assert "Files: 1 uploaded (1.5 kB), 1 already on the platform (500 bytes)." in cured.stdout
    assert cli(sandbox, "verify", *arguments, "--download").returncode == 0


@pytest.mark.parametrize("history", [None, False])
def test_uploading_again_keeps_what_others_changed(sandbox, tmp_path, history):
    write_json(tmp_path / "log.json", manifest(*work_product("log")))
    (tmp_path / "log.las").write_bytes(b"log")
    (file,) = upload(sandbox, tmp_path, download=True, history=history).uploads.files
    assert sandbox.count("download") == 0
    point_elsewhere(sandbox, file.id, f"{path_of(sandbox, file.id)}-gone")
    edit(sandbox, file.id, Name="Theirs")
    planned = upload(sandbox, tmp_path, download=True, history=history, options=LoadOptions(dry_run=True))
    assert (planned.uploads.files, sandbox.file(file.id)) == ([file], None)
    assert counts(upload(sandbox, tmp_path, download=True, history=history)) == {"updated": 1, "unchanged": 2}
    assert (sandbox.file(file.id), sandbox.records()[file.id]["data"]["Name"]) == (b"log", "Theirs")


def test_an_outage_during_downloads_is_not_taken_for_damage(sandbox, folder):
    upload(sandbox, folder)
    sandbox.fail("download", "server-error")
    report = verify(folder, files=folder, download=True, settings=settings_for(sandbox, retry_seconds=0))
    assert (report.status, report.uploads.damaged) == ("unfinished", {})


@pytest.mark.parametrize("command", ["run", "verify"])
def test_download_needs_files(sandbox, folder, command):
    result = cli(sandbox, command, folder, "--download")
    assert (result.returncode, "so it needs --files" in result.stderr) == (2, True)
