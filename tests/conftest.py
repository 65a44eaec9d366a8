import os
import tarfile
from pathlib import Path

import pytest

from osdu_ingest.sandbox import Sandbox
from tests.browser import browser  # noqa: F401


@pytest.fixture(scope="session")
def osdu_data(tmp_path_factory):
    """OSDU's public schemas and manifests, unpacked. They are not part of this project."""
    if not (folder := os.environ.get("OSDU_TEST_DATA")):
        pytest.skip("OSDU_TEST_DATA does not name the folder of OSDU's public test data")
    unpacked = tmp_path_factory.mktemp("osdu-data")
    for path in Path(folder).iterdir():
        if path.name.endswith(".tar.xz"):
            with tarfile.open(path) as archive:
                archive.extractall(unpacked, filter="data")
        elif path.suffix == ".txt":
            (unpacked / path.name).write_bytes(path.read_bytes())
    return unpacked


@pytest.fixture
def sandbox():
    with Sandbox() as running:
        yield running
