"""Whole loads with files, in which no signature leaves the process and no OSDU header reaches the store."""

import gzip
import logging
import os
import zipfile
from contextlib import nullcontext
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlsplit

import pytest
import requests

from osdu_ingest import api, ingest
from osdu_ingest.report.files import render
from osdu_ingest.sandbox import Faults
from osdu_ingest.state.work_folder import WorkFolder
from osdu_ingest.testing import record
from tests.support.loading import cli, counts, settings_for, write_json
from tests.support.uploading import MIB, data_file

SIZES = {"a.las": 1000, "b.las": 170_000, "c.segy": 9 * MIB}


@pytest.fixture
def files(tmp_path):
    for name, size in SIZES.items():
        data_file(tmp_path / "files", name, size)
    return tmp_path / "files"


def datasets():
    return [
        record("dataset--File.Generic", name[0], {"DatasetProperties": {"FileSourceInfo": {"Name": name}}})
        for name in SIZES
    ]


def assert_all_arrived(sandbox, files):
    for dataset, name in zip(datasets(), SIZES, strict=True):
        assert sandbox.file(dataset["id"]) == (files / name).read_bytes()


def unpacked(path):
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist()))
    content = path.read_bytes()
    return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content


def leaks(sandbox, text, *folders):
    pairs = [pair for url in sandbox.signed_urls for pair in parse_qsl(urlsplit(url).query)]
    signatures = [value for name, value in pairs if name in ("sig", "X-Amz-Signature")]
    assert len(signatures) >= len(SIZES)
    for folder in (*folders, Path(os.environ["OSDU_HISTORY"])):
        kept = b"".join(unpacked(path) for path in folder.rglob("*") if path.is_file()).decode(errors="replace")
        assert datasets()[0]["id"] in kept
        text += kept
    secrets = [*signatures, *sandbox.secrets]
    return [each for each in secrets if any(form in text for form in (each, quote(each), quote(each, safe="")))]


def test_the_command_uploads_once(sandbox, files, tmp_path):
    source, out = write_json(tmp_path / "load.json", datasets()), tmp_path / "out"
    outputs = ["--report", out / "report.json", "--report", out / "report.html", "--resolved", out / "resolved.json"]
    first, second = (cli(sandbox, "run", source, "--files", files, *outputs) for _ in range(2))
    assert (first.returncode, second.returncode) == (0, 0), first.stderr
    assert "3 unchanged" in second.stdout
    assert sandbox.count("location") == len(SIZES)
    assert_all_arrived(sandbox, files)
    assert leaks(sandbox, first.stdout + first.stderr + second.stdout + second.stderr, out) == []


@pytest.mark.usefixtures("instant_waits")
def test_a_troubled_load_keeps_its_secrets(sandbox, files, tmp_path, monkeypatch, caplog):
    sent, send, sign, lifetimes = [], requests.Session.send, sandbox.store.upload_url, [-60] * 2

    def noting(session, request, **options):
        if "sig=" in request.url or "X-Amz-Signature=" in request.url:
            sent.append(request.headers)
        return send(session, request, **options)

    monkeypatch.setattr(
        sandbox.store, "upload_url", lambda source, _: sign(source, lifetimes.pop() if lifetimes else 60)
    )
    monkeypatch.setattr(requests.Session, "send", noting)
    monkeypatch.setattr(api, "_work_folder", lambda: nullcontext(WorkFolder(tmp_path / "work")))
    sandbox.faults = Faults(rate=0).fail("location", "broken-body", times=2).fail("register", "lost-reply", times=1)
    caplog.set_level(logging.DEBUG)
    report = ingest(datasets(), files=files, settings=settings_for(sandbox, retry_seconds=120))
    assert counts(report) == {"created": 3}
    assert "?***" in caplog.text
    forms = "".join(render(report, form).decode() for form in ("json", "text", "html", "csv"))
    assert leaks(sandbox, caplog.text + forms, tmp_path / "work") == []
    usual = {"user-agent", "accept", "accept-encoding", "connection", "content-length", "content-md5"}
    names = {name.lower() for headers in sent for name in headers}
    assert usual - {"content-md5"} <= names <= {*usual, "x-ms-blob-type", "x-ms-blob-content-md5"}
    assert_all_arrived(sandbox, files)
