import pytest

from osdu_ingest.sandbox import Sandbox
from tests.sandbox.client import Client


@pytest.fixture
def sandbox():
    with Sandbox(schemas=[]) as sandbox:
        yield sandbox


@pytest.fixture
def client(sandbox):
    with Client(sandbox) as client:
        yield client
