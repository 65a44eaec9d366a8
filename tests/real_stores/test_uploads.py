"""Uploads through the sandbox to servers that check signatures, headers and checksums as the clouds do."""

import pytest

from osdu_ingest.common.json_text import encode
from osdu_ingest.common.locations import locate
from osdu_ingest.errors import UploadFailed
from osdu_ingest.platform.services import Platform
from osdu_ingest.records.files import Upload, with_store_path
from osdu_ingest.state.meter import Meter
from tests.support.loading import settings_for
from tests.support.uploading import FILE, MIB, assert_round_trip, damage_once, data_file, send

on_azure = pytest.mark.parametrize("sandbox", ["AZURE"], indirect=True)


@pytest.fixture
def platform(sandbox):
    with Platform(settings_for(sandbox), Meter()) as platform:
        yield platform


def test_files_of_every_size_come_back_whole(platform, tmp_path):
    for size in (0, 1, MIB, MIB + 1, 13 * MIB):
        assert_round_trip(platform, tmp_path, data_file(tmp_path, "a.las", size, "sha256" if size % 2 else "md5"))


@on_azure
def test_a_large_file_goes_in_blocks_and_keeps_its_md5(platform, sandbox, tmp_path):
    file = data_file(tmp_path, "a.segy", 41 * MIB)
    blob = sandbox.store.staging.get_blob_client(send(platform, tmp_path, file).lstrip("/"))
    assert [block.size for block in blob.get_block_list()[0]] == [*[4 * MIB] * 10, MIB]
    assert blob.get_blob_properties().content_settings.content_md5.hex() == file.checksum


@on_azure
@pytest.mark.parametrize("size", [1000, 3 * MIB])
def test_the_store_notices_bytes_that_are_damaged_on_the_way(platform, tmp_path, monkeypatch, size):
    """Azurite's code for this is not Azure's own, after which the request is repeated."""
    damage_once(monkeypatch)
    with pytest.raises(UploadFailed, match="answered 400"):
        send(platform, tmp_path, data_file(tmp_path, "a", size))


@pytest.mark.parametrize("size", [1000, 13 * MIB])
def test_an_expired_url_is_replaced(platform, sandbox, tmp_path, monkeypatch, size):
    sign, lifetimes = sandbox.store.upload_url, [-60, 60]
    monkeypatch.setattr(sandbox.store, "upload_url", lambda source, _: sign(source, lifetimes.pop(0)))
    assert_round_trip(platform, tmp_path, data_file(tmp_path, "a", size))
    assert sandbox.count("location") == 2


def test_a_url_that_is_signed_for_reading_is_refused(platform, sandbox, tmp_path, monkeypatch):
    monkeypatch.setattr(sandbox.store, "upload_url", sandbox.store.download_url)
    with pytest.raises(UploadFailed, match=r"^The file a was refused\. The store answered 403 \(\w+\)\.$"):
        send(platform, tmp_path, data_file(tmp_path, "a", 1000))


def test_a_file_that_was_never_uploaded_has_no_checksum(platform, tmp_path):
    platform.storage.attempt_write([FILE["id"]], [encode(with_store_path(FILE, "/nowhere"))])
    assert platform.datasets.stored_checksums(FILE["id"], Upload((data_file(tmp_path, "a", 1),))) == {"a": None}


def test_the_files_may_be_in_an_object_store_themselves(platform, abfs):
    folder = locate(f"{abfs}/files")
    for size in (0, 1000, 4 * MIB, 9 * MIB):
        assert_round_trip(platform, folder, file := data_file(folder, f"{size}.las", size))
    (folder / file.path).unlink()
    with pytest.raises(UploadFailed, match="is no longer there"):
        send(platform, folder, file)
