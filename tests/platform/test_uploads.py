"""Uploading, registering and downloading files, on each provider."""

import json
import logging
import os
import shutil
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from msgspec.structs import replace

from harness.paths import SAMPLE_SCHEMAS
from osdu_ingest.errors import AccessDenied, PlatformError, Refusal, TransientError, UploadFailed
from osdu_ingest.platform.services import Platform
from osdu_ingest.platform.transport import Transport
from osdu_ingest.records.files import Upload, with_store_path
from osdu_ingest.sandbox import Faults, Sandbox
from osdu_ingest.sandbox.settings import PROVIDERS
from osdu_ingest.state.meter import Meter
from tests.support.loading import settings_for
from tests.support.uploading import COLLECTION, FILE, MIB, assert_round_trip, damage_once, data_file, register, send

pytestmark = pytest.mark.usefixtures("instant_waits")

both_ways = pytest.mark.parametrize("provider_key", ["AZURE", "ANTHOS"])
small_and_large = pytest.mark.parametrize("size", [1000, 9 * MIB])


@pytest.fixture
def provider_key():
    return "AZURE"


@pytest.fixture
def sandbox(tmp_path_factory, provider_key):
    schemas = shutil.copytree(SAMPLE_SCHEMAS, tmp_path_factory.mktemp("schemas"), dirs_exist_ok=True)
    (schemas / "collection.json").write_text(json.dumps({"x-osdu-schema-source": COLLECTION["kind"]}))
    with Sandbox(schemas, provider=provider_key) as sandbox:
        yield sandbox


@pytest.fixture
def platform(sandbox):
    with Platform(settings_for(sandbox, retry_seconds=120), Meter()) as platform:
        yield platform


@pytest.mark.parametrize("provider_key", PROVIDERS)
def test_files_of_every_size_come_back_whole(platform, tmp_path):
    for size in (0, 1, MIB, MIB + 1, 8 * MIB, 9 * MIB):
        assert_round_trip(platform, tmp_path, data_file(tmp_path, "a.las", size, "sha256" if size % 2 else "md5"))
    noted = {(call.service, call.operation) for call in platform.client.meter.calls}
    assert {("dataset", "location"), ("store", "upload"), ("dataset", "register")} <= noted


@pytest.mark.parametrize("provider_key", ["AZURE", "ANTHOS", "S3"])
def test_a_collection_comes_back_whole(platform, tmp_path):
    sizes = {"empty": 0, "a": 10, "deep/a": 9 * MIB, "blåbær #1?.txt": 5}
    files = [data_file(tmp_path, name, size) for name, size in sizes.items()]
    assert_round_trip(platform, tmp_path, *files, dataset=COLLECTION)
    absent = Upload((replace(files[0], name="absent"),), True)
    assert platform.datasets.stored_checksums(COLLECTION["id"], absent) == {"absent": None}


@pytest.mark.parametrize("provider_key", ["AWS_S3", "GCP"])
def test_a_collection_is_refused_where_it_needs_a_providers_own_library(platform, tmp_path, provider_key):
    with pytest.raises(UploadFailed, match=f"File collections cannot be uploaded to the provider {provider_key}"):
        send(platform, tmp_path, data_file(tmp_path, "a", 1), dataset=COLLECTION)


@pytest.mark.parametrize("provider_key", ["AWS_S3"])
def test_a_file_past_the_limit_is_not_sent(platform, sandbox, tmp_path):
    with pytest.raises(UploadFailed, match=r"a\.segy has 6,000,000,000 bytes, and at most 5 GiB"):
        send(platform, tmp_path, replace(data_file(tmp_path, "a.segy", 1), size=6 * 10**9))
    assert sandbox.count("upload") == 0


@both_ways
@small_and_large
@pytest.mark.parametrize("change", [lambda old: old + b"x", lambda old: old[:-1], lambda old: old[::-1]])
def test_a_changed_file_never_arrives_whole(platform, sandbox, tmp_path, size, change):
    file, counted = data_file(tmp_path, "a.las", size), []
    (tmp_path / "a.las").write_bytes(change((tmp_path / "a.las").read_bytes()))
    with pytest.raises(UploadFailed, match=r"The file a\.las has changed since it was checked"):
        send(platform, tmp_path, file, on_bytes=counted.append)
    assert sandbox.uploaded_bytes < size
    assert sum(counted) == 0


@pytest.mark.parametrize(
    ("put_back", "cause"),
    [
        (lambda path: None, "is no longer there"),
        (lambda path: path.symlink_to("../outside"), "a link that leads outside"),
        (lambda path: path.symlink_to(path), r"cannot be read \(Too many levels"),
        (os.mkfifo, "no longer an ordinary file"),
    ],
)
def test_a_file_that_is_gone(platform, tmp_path, put_back, cause):
    file = data_file(tmp_path / "files", "a", 10)
    (tmp_path / "files" / "a").rename(tmp_path / "outside")
    put_back(tmp_path / "files" / "a")
    with pytest.raises(UploadFailed, match=cause):
        send(platform, tmp_path / "files", file)


@both_ways
@pytest.mark.parametrize("dataset", [FILE, COLLECTION], ids=["file", "collection"])
def test_faults_are_outlasted_and_no_secret_is_logged(platform, sandbox, tmp_path, caplog, dataset):
    caplog.set_level(logging.DEBUG)
    kinds = ["throttle", "server-error", "hang", "lost-reply", "broken-body"]
    sandbox.faults = Faults(1, 0.4, kinds, ["location", "upload", "download", "dataset"], hang_seconds=0)
    for size in (0, 1000, 2 * MIB, 13 * MIB) * 2:
        assert_round_trip(platform, tmp_path, data_file(tmp_path, "a", size), dataset=dataset)
    assert sandbox.faults.injected > 10
    signatures = [url.partition("sig=")[2].partition("&")[0] for url in sandbox.signed_urls]
    assert [secret for secret in [*signatures, *sandbox.secrets] if secret in caplog.text] == []


@both_ways
@small_and_large
def test_a_gateways_page_is_not_taken_for_a_receipt(platform, sandbox, tmp_path, size):
    sandbox.fail("upload", "gateway-page", times=12)
    assert_round_trip(platform, tmp_path, data_file(tmp_path, "a", size))
    assert platform.client.meter.retries["store"] == 12


@small_and_large
def test_bytes_that_are_damaged_on_the_way_are_sent_again(platform, tmp_path, monkeypatch, size):
    damage_once(monkeypatch)
    assert_round_trip(platform, tmp_path, data_file(tmp_path, "a", size))
    assert platform.client.meter.retries["store"] == 1


@both_ways
def test_urls_that_always_expire_cost_only_their_file(platform, sandbox, tmp_path):
    sandbox.url_seconds = -60
    with pytest.raises(UploadFailed, match=r"The file a was refused\. The store answered 403 \(\w+\)\."):
        send(platform, tmp_path, data_file(tmp_path, "a", 9 * MIB))
    assert sandbox.count("location") == 5


@both_ways
def test_an_outage_of_the_store_stops_the_load(platform, sandbox, tmp_path):
    sandbox.fail("upload", "server-error")
    with pytest.raises(PlatformError, match="Gave up after"):
        send(platform, tmp_path, data_file(tmp_path, "a", MIB + 1))


@both_ways
def test_an_abandoned_upload_stops(platform, sandbox, tmp_path):
    file = data_file(tmp_path, "a", 20 * MIB)
    with pytest.raises(PlatformError, match="The load was stopped"):
        send(platform, tmp_path, file, on_bytes=lambda _: platform.client.retries.abandoned.set())
    assert sandbox.uploaded_bytes < 4 * MIB


def test_many_threads_share_the_room_for_blocks(platform, sandbox, tmp_path):
    file = data_file(tmp_path, "a", 5 * MIB)
    with ThreadPoolExecutor(32) as pool:
        paths = set(pool.map(lambda _: send(platform, tmp_path, file), range(32)))
    assert (len(paths), sandbox.uploaded_bytes) == (32, 32 * file.size)


@pytest.mark.parametrize("stalls", [False, True])
def test_the_timeout_bounds_a_stall_and_not_the_whole_upload(stalls):
    def pieces():
        for _ in range(64):
            yield bytes(MIB)
            time.sleep(0.025)

    def serve():
        with listener.accept()[0] as connection, connection.makefile("rb") as received:
            while received.readline() != b"0\r\n":
                pass
            connection.sendall(b"HTTP/1.1 201 Created\r\nContent-Length: 0\r\n\r\n")
            received.read()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        request = requests.Request("PUT", f"http://127.0.0.1:{listener.getsockname()[1]}", data=pieces())
        if stalls:
            with pytest.raises(TransientError):
                Transport(1).send("The store", request, upload=True)
        else:
            threading.Thread(target=serve, daemon=True).start()
            assert Transport(1).send("The store", request, upload=True).status_code == 201


def test_a_refusal_by_storage_reads_as_storages_own(platform, sandbox, tmp_path):
    sandbox.legal_tags = {"opendes-other"}
    with pytest.raises(Refusal) as caught:
        register(platform, send(platform, tmp_path, data_file(tmp_path, "a", 1)))
    assert (caught.value.reason, caught.value.from_service) == ("Invalid legal tags", True)


def test_a_denied_registration_names_the_role(platform, sandbox):
    sandbox.missing_roles = {"dataset"}
    with pytest.raises(AccessDenied, match=r"service\.dataset\.editors"):
        register(platform, "/a")


@pytest.mark.parametrize("provider_key", ["AZURE", "AWS_S3"])
@pytest.mark.parametrize("stored", [[], [FILE], [with_store_path(FILE, "/nowhere")]], ids=["record", "path", "file"])
def test_what_is_missing_has_no_checksum(platform, sandbox, tmp_path, stored):
    for record in stored:
        platform.storage.attempt_write([record["id"]], [json.dumps(record).encode()])
    assert platform.datasets.stored_checksums(FILE["id"], Upload((data_file(tmp_path, "a", 1),))) == {"a": None}


def test_an_outage_is_not_taken_for_a_missing_file(platform, sandbox, tmp_path):
    sandbox.fail("dataset", "server-error")
    with pytest.raises(PlatformError, match="Gave up after"):
        platform.datasets.stored_checksums(FILE["id"], Upload((data_file(tmp_path, "a", 1),)))
