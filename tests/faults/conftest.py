import threading
import time
from types import SimpleNamespace

import pytest

from osdu_ingest.platform import retries
from tests.faults.identity_provider import identity_provider


@pytest.fixture
def instant_waits(monkeypatch):
    """A wait between retries moves its thread's clock on, so that minutes of patience cost no time.

    How often a call is retried then does not depend on how busy the machine is.
    """
    waited = threading.local()

    def skip(self, seconds):
        waited.seconds = getattr(waited, "seconds", 0) + seconds
        sleep(self, 0)

    sleep = retries.Retries._sleep
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + getattr(waited, "seconds", 0))
    monkeypatch.setattr(retries.Retries, "_sleep", skip)
    monkeypatch.setattr(retries, "time", clock)


@pytest.fixture
def provider():
    with identity_provider() as running:
        yield running
