import os
from contextlib import ExitStack

import pytest

from harness import store_servers
from harness.blob_stores import AzuriteStore, MinioStore
from harness.paths import SAMPLE_SCHEMAS
from osdu_ingest.sandbox import Sandbox


def running(server, tmp_path_factory):
    with ExitStack() as stack:
        try:
            started = stack.enter_context(server(tmp_path_factory.mktemp(server.__name__)))
        except store_servers.NotInstalled as absence:
            (pytest.fail if os.environ.get("OSDU_TEST_STORES") else pytest.skip)(str(absence))
        yield started


@pytest.fixture(scope="session")
def azurite(tmp_path_factory):
    yield from running(store_servers.azurite, tmp_path_factory)


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    yield from running(store_servers.minio, tmp_path_factory)


@pytest.fixture
def abfs(azurite, monkeypatch):
    """The URL of an empty container. With a connection string, adlfs looks for no other credentials."""
    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", azurite)
    return f"abfs://{store_servers.new_container(azurite).container_name}"


@pytest.fixture(params=["AZURE", "ANTHOS", "AWS_S3"])
def sandbox(request):
    if request.param == "AZURE":
        store = AzuriteStore(request.getfixturevalue("azurite"))
    else:
        store = MinioStore(request.getfixturevalue("minio"), one_area=request.param == "AWS_S3")
    with Sandbox(SAMPLE_SCHEMAS, provider=request.param, store=store) as sandbox:
        yield sandbox
