"""Which file a dataset gets."""

import hashlib
import shutil
import threading

import pytest

from harness.paths import SAMPLE_SCHEMAS
from osdu_ingest import UsageError, validate
from osdu_ingest.inputs.data_folder import DataFolder
from osdu_ingest.records.findings import Code
from osdu_ingest.report.cause_titles import _PHRASES
from osdu_ingest.sandbox import Sandbox
from osdu_ingest.testing import manifest, record
from tests.support.datasets import dataset, dataset_id, fill, load_with
from tests.support.loading import codes, counts, load, write_json

FILES = {"one/log.las": b"one", "two/log.las": b"two", "deep/er/tops b.csv": b"tops", "a\u030a.las": b"mac", "nil": b""}


@pytest.fixture
def files(tmp_path):
    (tmp_path / "secret.las").write_bytes(b"secret")
    folder = fill(tmp_path / "files", FILES)
    (folder / "link.las").symlink_to(tmp_path / "secret.las")
    (folder / "up").symlink_to(tmp_path)
    return folder


@pytest.mark.parametrize("per_file", [1, 4])
def test_the_files_of_separate_manifests_are_read_side_by_side(tmp_path, monkeypatch, per_file):
    folder = fill(tmp_path / "files", {f"{number}.las": b"log %d" % number for number in range(4)})
    manifests = [manifest(dataset(f"d{number}", Name=f"{number}.las")) for number in range(4)]
    for start in range(0, 4, per_file):
        write_json(tmp_path / "in" / f"{start}.json", [manifest(), *manifests[start : start + per_file]])
    all_four, read = threading.Barrier(4, timeout=60), DataFolder.size_and_checksum

    def read_together(*arguments):
        all_four.wait()
        return read(*arguments)

    monkeypatch.setattr(DataFolder, "size_and_checksum", read_together)
    assert counts(validate(tmp_path / "in", schemas=SAMPLE_SCHEMAS, files=folder)) == {"valid": 4}


@pytest.mark.parametrize(
    ("info", "content"),
    [
        ({"Name": "tops b.csv"}, b"tops"),
        ({"Name": "two/log.las"}, b"two"),
        ({"Name": "\u00e5.las"}, b"mac"),
        ({"Name": "log.las", "PreloadFilePath": "s3://bucket/r1/two/log.las"}, b"two"),
        ({"Name": "A nice title", "PreloadFilePath": "C:\\data\\one\\log.las"}, b"one"),
        ({"FileSource": "https://host/elsewhere/tops%20b.csv?sig=x"}, b"tops"),
        ({"Name": "tops b.csv", "Checksum": hashlib.md5(b"tops").hexdigest().upper()}, b"tops"),
        ({"Name": "tops b.csv", "Checksum": hashlib.sha256(b"tops").hexdigest()}, b"tops"),
    ],
)
def test_the_file_is_found_and_described(sandbox, files, info, content):
    assert counts(load_with(sandbox, files, dataset("a", **info))) == {"created": 1}
    stored = sandbox.records()[dataset_id("a")]["data"]["DatasetProperties"]["FileSourceInfo"]
    assert sandbox.file(dataset_id("a")) == content
    assert stored["FileSize"] == str(len(content))
    assert stored["Checksum"] == hashlib.new(stored["ChecksumAlgorithm"].replace("-", ""), content).hexdigest()
    assert counts(load_with(sandbox, files, dataset("a", **info))) == {"unchanged": 1}


@pytest.mark.parametrize(
    ("info", "code", "words"),
    [
        ({}, "file-not-found", "no name or path"),
        ({"Name": "gone.las"}, "file-not-found", "gone.las"),
        ({"Name": "nil"}, "file-not-found", "nil is empty"),
        ({"Name": "link.las"}, "file-not-found", "link.las"),
        ({"Name": "../secret.las"}, "file-not-found", "secret.las"),
        ({"FileSource": "up/secret.las"}, "file-not-found", "secret.las"),
        ({"Name": "log.las"}, "ambiguous-file", "one/log.las, two/log.las"),
        ({"PreloadFilePath": "three/log.las"}, "ambiguous-file", "2 files fit"),
        ({"Name": "tops b.csv", "Checksum": "0" * 32}, "checksum-mismatch", hashlib.md5(b"tops").hexdigest()),
        ({"Name": "tops b.csv", "ChecksumAlgorithm": "CRC32"}, "checksum-mismatch", "CRC32"),
    ],
)
def test_a_dataset_without_its_one_file_is_rejected(sandbox, files, info, code, words):
    report = load_with(sandbox, files, dataset("a", **info))
    assert codes(report) == {"a": [code]}
    assert words in report.rejected[0].findings[0].message
    assert sandbox.uploaded_bytes == 0


def test_a_file_does_not_stand_in_for_a_missing_one_of_its_name(sandbox, tmp_path):
    datasets = [dataset(key, PreloadFilePath=f"s3://bucket/{key}/log.las") for key in ("one", "two")]
    assert codes(load_with(sandbox, fill(tmp_path / "a", {"log.las": b"?"}), datasets)).keys() == {"one", "two"}
    report = load_with(sandbox, fill(tmp_path / "b", {"one/log.las": b"one"}), datasets)
    assert codes(report) == {"two": ["ambiguous-file"]}
    assert sandbox.file(dataset_id("one")) == b"one"


def test_a_missing_folder_stops_the_load(sandbox, tmp_path):
    with pytest.raises(UsageError, match="cannot be opened"):
        load_with(sandbox, tmp_path / "nowhere", dataset("a", Name="a"))


def test_without_the_option_the_finding_names_it(sandbox):
    assert "--files" in load(sandbox, dataset("a", Name="a.las")).rejected[0].findings[0].hint


@pytest.mark.parametrize(("provider", "is_stored"), [("AZURE", True), ("ANTHOS", True), ("AWS_S3", False)])
def test_a_collection_is_a_subfolder(tmp_path, provider, is_stored):
    cube = record("dataset--FileCollection.Generic", "c", {"DatasetProperties": {"FileCollectionPath": "s3://b/cube/"}})
    schemas = shutil.copytree(SAMPLE_SCHEMAS, tmp_path / "schemas")
    write_json(schemas / "collection.json", {"x-osdu-schema-source": cube["kind"], "type": "object"})
    files = fill(tmp_path / "files", {"cube/.meta": b"m", "cube/0/1": b"01", "cube/.DS_Store": b"x", "other": b"o"})
    with Sandbox(provider=provider, schemas=schemas) as sandbox:
        report = load_with(sandbox, files, cube)
        if not is_stored:
            assert codes(report) == {"c": ["upload-failed"]}
            return
        assert sandbox.files(cube["id"]) == {".meta": b"m", "0/1": b"01"}
        assert counts(load_with(sandbox, files, cube)) == {"unchanged": 1}
        assert counts(load_with(sandbox, fill(files, {"cube/0/2": b"02"}), cube)) == {"updated": 1}
        assert sandbox.files(cube["id"]).keys() == {".meta", "0/1", "0/2"}


def test_the_report_has_words_for_every_code_that_a_record_can_get():
    about_files = {Code.UNREADABLE_FILE, Code.INVALID_JSON, Code.NO_RECORDS, Code.CONFLICTING_OPTIONS}
    about_files |= {Code.INVALID_TABLE, Code.MISSING_COLUMN}
    assert set(Code) - _PHRASES.keys() == about_files | {Code.MISSING_REFERENCE, Code.SCHEMA_VIOLATION}
