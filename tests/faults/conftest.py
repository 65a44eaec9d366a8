import pytest

from osdu_ingest.platform.retries import Retries
from tests.faults.identity_provider import identity_provider


@pytest.fixture
def instant_waits(monkeypatch):
    """Waits count against a call's patience but take no time, however busy the machine is."""
    sleep = Retries.sleep
    monkeypatch.setattr(Retries, "sleep", lambda self, _: sleep(self, 0))


@pytest.fixture
def provider():
    with identity_provider() as running:
        yield running
