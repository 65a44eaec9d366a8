"""A throwaway Airflow home whose connection points at a sandbox."""

import json
import os
import sys
from importlib.resources import files
from pathlib import Path

from osdu_ingest.sandbox import Sandbox

AIRFLOW = [sys.executable, "-m", "airflow"]


def connection_to(sandbox: Sandbox, **extra: object) -> str:
    """The value for `AIRFLOW_CONN_OSDU_DEFAULT`."""
    extra = {"partition": sandbox.partition, **extra}
    return json.dumps({"conn_type": "osdu", "host": sandbox.url, "password": sandbox.token, "extra": extra})


def isolated_environment(home: Path) -> dict[str, str]:
    """For an Airflow that has the package's DAGs, and nothing of the user's own settings."""
    inherited = {name: value for name, value in os.environ.items() if not name.lstrip("_").startswith("AIRFLOW")}
    return inherited | {
        "AIRFLOW_HOME": str(home),
        "AIRFLOW__CORE__DAGS_FOLDER": str(files("osdu_ingest.dags")),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
        "no_proxy": ",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy") or os.environ.get("NO_PROXY")])),
    }
