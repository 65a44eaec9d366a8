"""Short ways to upload and register files with the platform's client alone."""

import hashlib
import random

from osdu_ingest.common.json_text import encode
from osdu_ingest.platform.store_calls import StoreCalls
from osdu_ingest.records.files import DataFile, Upload, with_store_path
from osdu_ingest.testing import record

MIB = 2**20
FILE = record("dataset--File.Generic", "a", {"Name": "A file"})
COLLECTION = record("dataset--FileCollection.Generic", "a", {})


def data_file(folder, name, size, algorithm="md5"):
    content = random.Random(name).randbytes(size)
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content)
    return DataFile(name, name, size, hashlib.new(algorithm, content).hexdigest(), algorithm)


def send(platform, folder, *files, dataset=FILE, on_bytes=lambda _: None):
    return platform.uploads.send(dataset["kind"], Upload(files, dataset is COLLECTION), folder, on_bytes)


def register(platform, path, dataset=FILE):
    return platform.datasets.attempt_register([dataset["id"]], [encode(with_store_path(dataset, path))])


def assert_round_trip(platform, folder, *files, dataset=FILE):
    """The files come back as they were, and each byte is counted once."""
    counted = []
    register(platform, send(platform, folder, *files, dataset=dataset, on_bytes=counted.append), dataset)
    stored = platform.datasets.stored_checksums(dataset["id"], Upload(files, dataset is COLLECTION))
    assert stored == {file.name: file.checksum for file in files}
    assert sum(counted) == sum(file.size for file in files)


def damage_once(monkeypatch):
    """The next bytes that are sent to a store turn into zeros."""
    pieces, left = StoreCalls._pieces, [True]

    def damaged(*arguments):
        for piece in pieces(*arguments):
            yield bytes(len(piece)) if piece and left and left.pop() else piece

    monkeypatch.setattr(StoreCalls, "_pieces", damaged)
