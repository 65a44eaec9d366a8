import os
import signal
import tempfile
from pathlib import Path

import pytest

from harness.public_data import unpack_osdu_data
from osdu_ingest.platform.retries import Retries
from osdu_ingest.stages.save import late_writes
from tests.support.browser import browser  # noqa: F401
from tests.support.identity_provider import identity_provider


def pytest_configure(config):
    """Importing Airflow writes to its home and reads its settings, so neither may be the user's."""
    home, environment = tempfile.TemporaryDirectory(prefix="osdu-ingest-tests-"), pytest.MonkeyPatch()
    for name in [name for name in os.environ if name.startswith("AIRFLOW")]:
        environment.delenv(name)
    environment.setenv("AIRFLOW_HOME", home.name)
    config.add_cleanup(home.cleanup)
    config.add_cleanup(environment.undo)


@pytest.fixture(scope="session", autouse=True)
def sigint_is_not_ignored():
    """A child would inherit that from a test run that was started in the background."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.fixture(scope="session")
def osdu_data(tmp_path_factory):
    """OSDU's public schemas and manifests, unpacked. They are not part of this project."""
    if not (folder := os.environ.get("OSDU_TEST_DATA")):
        pytest.skip("OSDU_TEST_DATA does not name the folder of OSDU's public test data")
    return unpack_osdu_data(Path(folder), tmp_path_factory.mktemp("osdu-data"))


@pytest.fixture
def sandbox(osdu_sandbox):
    return osdu_sandbox


@pytest.fixture
def instant_waits(monkeypatch):
    """Waits count against a call's patience but take no time, however busy the machine is."""
    sleep = Retries.sleep
    monkeypatch.setattr(Retries, "sleep", lambda self, _: sleep(self, 0))
    monkeypatch.setattr(late_writes, "LEAST_WAIT_SECONDS", 0.001)


@pytest.fixture
def provider():
    with identity_provider() as running:
        yield running


@pytest.fixture(autouse=True)
def own_history(tmp_path_factory, monkeypatch):
    """Also for tests that start their own sandbox."""
    monkeypatch.setenv("OSDU_HISTORY", str(tmp_path_factory.mktemp("history")))
