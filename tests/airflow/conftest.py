import json
import socket
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness.deployment import AIRFLOW_3, Deployment
from osdu_ingest.sandbox import Sandbox
from tests.airflow.pages import log_in, new_context

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def platform():
    """The sandbox behind the shared Airflow. Each test keeps to ids of its own."""
    with Sandbox(tokens=()) as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def statsd():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        lines = []

        def collect():
            while packet := listener.recv(65536):
                lines.extend(line for line in packet.decode().splitlines() if "osdu_ingest." in line)

        thread = threading.Thread(target=collect, daemon=True)
        thread.start()
        yield listener.getsockname()[1], lines
        listener.sendto(b"", listener.getsockname())
        thread.join(5)


@pytest.fixture(scope="session")
def airflow(tmp_path_factory, platform, statsd):
    """One real Airflow for all tests that need a scheduler. Its connection uses OAuth2 client credentials."""
    home = tmp_path_factory.mktemp("airflow")
    (home / "landing").mkdir()
    connection = {
        "conn_type": "osdu",
        "host": platform.url,
        "login": platform.client_id,
        "password": platform.client_secret,
        "extra": {"partition": platform.partition, "token_url": f"{platform.url}/token", "retry_seconds": 0},
    }
    settings = {
        "AIRFLOW_CONN_OSDU_DEFAULT": json.dumps(connection),
        "AIRFLOW__OSDU__LANDING_ROOT": str(home / "landing"),
        "AIRFLOW__METRICS__STATSD_ON": "True",
        "AIRFLOW__METRICS__STATSD_HOST": "127.0.0.1",
        "AIRFLOW__METRICS__STATSD_PORT": str(statsd[0]),
    }
    if AIRFLOW_3:
        settings["PYTHONPATH"] = str(HERE.parent.parent)
        settings["AIRFLOW__CORE__AUTH_MANAGER"] = "tests.airflow.auth_manager.PerDagAuthManager"
    with Deployment(home, settings, [HERE / "extra_dags.py", HERE / "tab_dags.py"]) as deployment:
        yield deployment


@pytest.fixture(scope="session")
def open_page(browser, airflow):
    """`with open_page("America/Chicago") as page` gives the admin's page in a browser that is in that time zone."""
    cookies = log_in(browser, airflow)

    @contextmanager
    def opened(time_zone="UTC"):
        with new_context(browser, airflow, timezone_id=time_zone) as context:
            context.add_cookies(cookies)
            yield context.new_page()

    return opened


@pytest.fixture(scope="module")
def page(open_page):
    with open_page() as page:
        yield page


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW__OSDU__LANDING_ROOT", str(tmp_path / "landing"))
    (tmp_path / "landing").mkdir()
    return tmp_path / "landing"
