import os
import tempfile
from pathlib import Path

import pytest

from tests.browser import browser  # noqa: F401
from tests.support import unpack_osdu_data


def pytest_configure(config):
    """Importing Airflow writes to its home and reads its settings, so neither may be the user's."""
    home, environment = tempfile.TemporaryDirectory(prefix="osdu-ingest-tests-"), pytest.MonkeyPatch()
    for name in [name for name in os.environ if name.startswith("AIRFLOW")]:
        environment.delenv(name)
    environment.setenv("AIRFLOW_HOME", home.name)
    config.add_cleanup(home.cleanup)
    config.add_cleanup(environment.undo)


@pytest.fixture(scope="session")
def osdu_data(tmp_path_factory):
    """OSDU's public schemas and manifests, unpacked. They are not part of this project."""
    if not (folder := os.environ.get("OSDU_TEST_DATA")):
        pytest.skip("OSDU_TEST_DATA does not name the folder of OSDU's public test data")
    return unpack_osdu_data(Path(folder), tmp_path_factory.mktemp("osdu-data"))


@pytest.fixture
def sandbox(osdu_sandbox):
    return osdu_sandbox
