"""No token, client secret or signature reaches a log, the output, a report or a work file."""

import json
import logging
import threading
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import quote_plus, urlsplit

import pytest

from osdu_ingest import AuthSettings, LoadOptions
from osdu_ingest.inputs.remote import dataset_source
from osdu_ingest.platform.services import Platform
from osdu_ingest.report.build import build_report
from osdu_ingest.report.files import render
from osdu_ingest.sandbox import Faults
from osdu_ingest.stages.pipeline import Job, run_stage
from osdu_ingest.stages.validate.intake import Intake
from osdu_ingest.stages.validate.stage import validate_records
from osdu_ingest.state.meter import Meter
from osdu_ingest.state.stages import Stage
from osdu_ingest.state.work_folder import WorkFolder
from osdu_ingest.testing import manifest, well
from tests.support.faults import GENERAL_FAULTS, client_of, load, touching_every_endpoint
from tests.support.loading import cli, counts, settings_for, write_json

pytestmark = pytest.mark.usefixtures("instant_waits")

CALLERS_TOKEN = "token-of-the-caller"


@pytest.fixture(autouse=True)
def everything_logged(caplog):
    caplog.set_level(logging.DEBUG)


def trigger_body(records):
    return {"authToken": f"Bearer {CALLERS_TOKEN}", "execution_context": {"manifest": manifest(*records)}}


def leaks(sandbox, folder, *texts):
    signatures = [urlsplit(url).query.rpartition("=")[2] for url in sandbox.signed_urls]
    secrets = [CALLERS_TOKEN, sandbox.token, sandbox.client_secret, *sandbox.issued_tokens, *signatures]
    everything = "".join([*texts, *(path.read_text() for path in folder.rglob("*") if path.is_file())])
    return [secret for secret in secrets if secret in everything]


def all_forms(report):
    return "".join(render(report, form).decode() for form in ("json", "text", "html", "csv"))


def signed_url(sandbox, content):
    with Platform(settings_for(sandbox), Meter()) as platform:
        platform.datasets.download(sandbox.add_dataset(json.dumps(content).encode()))
    return sandbox.signed_urls[-1]


@pytest.mark.parametrize("kind", GENERAL_FAULTS)
def test_the_stages_keep_them_out_of_logs_and_work_files(sandbox, tmp_path, caplog, kind):
    records, expected = touching_every_endpoint(sandbox)
    dataset_id = sandbox.add_dataset(json.dumps(trigger_body(records)).encode())
    sandbox.faults = Faults(rate=0, hang_seconds=0).fail("storage.read", "token-expiry", times=1)
    # A page with 200 in place of a file would be taken for the file.
    for endpoint in ("token", "dataset", "storage.write", *["download"] * (kind != "gateway-page")):
        sandbox.fail(endpoint, kind, times=4)
    work, meter, options, announced = WorkFolder(tmp_path), Meter(), LoadOptions(), []
    with Platform(
        settings_for(sandbox, auth=client_of(sandbox), retry_seconds=120), meter, announced.append
    ) as platform:
        parts = validate_records(
            work, Intake([dataset_source(dataset_id, platform)], options, "opendes"), platform.schemas, meter
        ).parts
        run_stage(Stage.CHECK, parts, Job(work, platform, meter))
        report = build_report(run_stage(Stage.SAVE, parts, Job(work, platform, meter)))
    assert counts(report) == expected
    assert {sandbox.issued_tokens[-1], sandbox.signed_urls[-1]} <= set(announced)
    assert "Retrying" in caplog.text
    assert leaks(sandbox, tmp_path, caplog.text, all_forms(report), repr(platform.settings)) == []


@pytest.mark.parametrize("kind", ["server-error", "hang"])
def test_a_signed_url_that_fails_is_named_without_its_signature(sandbox, tmp_path, caplog, kind):
    url = signed_url(sandbox, well("w"))
    sandbox.faults = Faults(rate=0, hang_seconds=0).fail("download", kind)
    report = load(sandbox, url)
    assert report.exit_code == 3
    assert leaks(sandbox, tmp_path, caplog.text, all_forms(report)) == []


def test_the_command_keeps_them_out_of_its_output_and_files(sandbox, tmp_path):
    url, out = signed_url(sandbox, [well("by-url"), well("faulty", Name=1)]), tmp_path / "out"
    body = write_json(tmp_path / "body.json", trigger_body([well("inline")]))
    files = [
        "--report",
        out / "r.json",
        "--report",
        out / "r.html",
        "--rejected",
        out / "a.json",
        "--resolved",
        out / "b.json",
    ]
    sandbox.fail("storage.write", "throttle", times=4)
    result = cli(sandbox, "run", url, f"{url}-altered", body, *files)
    assert (result.returncode, len(list(out.iterdir()))) == (1, 4)
    assert "Retrying" in result.stderr
    assert leaks(sandbox, out, result.stdout, result.stderr) == []


@pytest.mark.parametrize("status", [400, 500])
@pytest.mark.parametrize("padding", [0, 490])
def test_a_token_endpoint_that_quotes_the_secret(sandbox, provider, caplog, status, padding):
    secret = "hush/hush+hush=hush"
    provider.answers = [(status, {"error_description": f"{'.' * padding}{secret} or {quote_plus(secret)} is wrong"})]
    report = load(sandbox, well("w"), auth=AuthSettings(token_url=provider.url, client_id="app", client_secret=secret))
    assert "***" in report.outage
    assert "hush" not in caplog.text + all_forms(report)


@pytest.mark.parametrize("status", [401, 403, 500])
def test_a_service_that_quotes_the_token(sandbox, provider, tmp_path, caplog, status):
    provider.answers = [(status, {"code": status, "message": f"Bearer {sandbox.token} will not do"})]
    report = load(sandbox, well("w"), service_urls={"storage": provider.url})
    assert "will not do" in report.outage
    assert leaks(sandbox, tmp_path, caplog.text, all_forms(report)) == []


def test_a_malformed_header_makes_no_library_log_a_signature_or_token(sandbox, caplog):
    class Handler(StreamRequestHandler):
        def handle(self):
            request = b"".join(iter(self.rfile.readline, b"\r\n"))
            self.wfile.write(b"HTTP/1.1 404 No\r\nContent-Length: 0\r\nno header\r\n%b\r\n" % request)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_address[1]}"
        try:
            load(sandbox, f"{url}/in.json?sig=hidden-signature", well("a"), service_urls={"schema": url})
        finally:
            server.shutdown()
    assert caplog.text.count("Failed to parse headers") >= 2
    assert "hidden-signature" not in caplog.text
    assert sandbox.token not in caplog.text
