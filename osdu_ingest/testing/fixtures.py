"""Fixtures that pytest finds by itself once the package is installed. They import nothing heavy until used."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from osdu_ingest.sandbox import Sandbox
    from osdu_ingest.testing.runner import OperatorRunner


@pytest.fixture
def osdu_sandbox(tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch) -> Iterator["Sandbox"]:
    """An empty stand-in platform with the sample kinds. Override this fixture to serve other schemas."""
    from osdu_ingest.sandbox import Sandbox

    monkeypatch.setenv("OSDU_HISTORY", str(tmp_path_factory.mktemp("osdu-history")))  # never the user's own
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def run_operator(osdu_sandbox: "Sandbox", tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> "OperatorRunner":
    """Runs one operator at a time against `osdu_sandbox`, with no scheduler or database, and returns its XCom."""
    from osdu_ingest.testing.airflow_home import connection_to
    from osdu_ingest.testing.runner import OperatorRunner, keep_to_environment

    monkeypatch.setenv("AIRFLOW_CONN_OSDU_DEFAULT", connection_to(osdu_sandbox, retry_seconds=0))
    monkeypatch.setenv("AIRFLOW__OSDU__WORK_FOLDER", str(tmp_path / "osdu-work"))
    monkeypatch.setenv("AIRFLOW__OSDU__HISTORY", "")  # in that work folder, wherever the user keeps their own
    keep_to_environment(monkeypatch)
    return OperatorRunner()
