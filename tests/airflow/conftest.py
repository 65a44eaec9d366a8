import json
import socket
import threading
from pathlib import Path

import pytest

from harness.deployment import AIRFLOW_3, Deployment
from osdu_ingest.sandbox import Sandbox

HERE = Path(__file__).parent


@pytest.fixture(scope="package")
def platform():
    """The sandbox behind the shared Airflow. Each test keeps to ids of its own."""
    with Sandbox(tokens=()) as sandbox:
        yield sandbox


@pytest.fixture(scope="package")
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


@pytest.fixture(scope="package")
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
    with Deployment(home, settings, [HERE / "extra_dags.py"]) as deployment:
        yield deployment


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW__OSDU__LANDING_ROOT", str(tmp_path / "landing"))
    (tmp_path / "landing").mkdir()
    return tmp_path / "landing"
