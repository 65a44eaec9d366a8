"""Two Celery workers that share no disk, of which one dies in the middle of saving."""

import json
import os
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil
import pytest
import requests

from harness.deployment import Deployment, Processes, kill, wait_for
from osdu_ingest.sandbox import Sandbox
from osdu_ingest.testing import manifest, well, wellbore
from osdu_ingest.testing.airflow_home import AIRFLOW, connection_to
from tests.airflow.payloads import FINISH, SAVE, VALIDATE
from tests.cluster.services import S3_KEYS, start_postgres, start_redis, start_s3

pytestmark = pytest.mark.skipif(not os.environ.get("OSDU_TEST_CLUSTER"), reason="`make test-cluster` runs it")

RECORDS, FILES = 200_000, 40


def land(store):
    """Each file's wellbores refer to the wells of the next, so that only the whole load is sound."""
    count = RECORDS // FILES // 2
    for file in range(FILES):
        wells = [well(f"{file}-{number}") for number in range(count)]
        wellbores = [wellbore(f"{file}-{number}", well(f"{(file + 1) % FILES}-{number}")) for number in range(count)]
        store.pipe(f"osdu/landing/bulk/{file:02}.json", json.dumps(manifest(*wells, *wellbores)).encode())


def settings_for(sandbox, database, broker, s3):
    store = {"conn_type": "aws", "login": S3_KEYS["key"], "password": S3_KEYS["secret"]}
    return {
        "AIRFLOW__CORE__EXECUTOR": "CeleryExecutor",
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": database,
        "AIRFLOW__CELERY__BROKER_URL": broker,
        "AIRFLOW__CELERY__WORKER_CONCURRENCY": "2",
        "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT": "30",
        "AIRFLOW__OSDU__WORK_FOLDER": "s3://store@osdu/work",
        "AIRFLOW__OSDU__LANDING_ROOT": "s3://store@osdu/landing",
        "AIRFLOW_CONN_OSDU_DEFAULT": connection_to(sandbox),
        "AIRFLOW_CONN_STORE": json.dumps(store | {"extra": {"endpoint_url": s3, "region_name": "us-east-1"}}),
        # Should the connection ever be passed over, the AWS libraries still find nothing but the stand-in.
        "AWS_ENDPOINT_URL": s3,
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def start_worker(airflow, home):
    shutil.copytree(airflow.home / "dags", home / "dags")
    (home / "tmp").mkdir()
    own = {"AIRFLOW_HOME": home, "AIRFLOW__CORE__DAGS_FOLDER": home / "dags", "TMPDIR": home / "tmp"}
    command = [*AIRFLOW, "celery", "worker", "--skip-serve-logs", "-H", home.name, "--pid", home / "worker.pid"]
    worker = airflow.start(home.name, command, env=airflow.environment | own, cwd=home)
    wait_for(lambda: " ready." in (airflow.home / f"{home.name}.out").read_text(), home.name)
    return worker


def logs_of(home, task_id):
    return [path.read_text() for path in home.glob(f"logs/*/*/task_id={task_id}/**/*.log")]


def test_a_load_survives_the_death_of_a_worker(tmp_path):
    import s3fs

    with (
        tempfile.TemporaryDirectory(prefix="osdu-ingest-postgres-") as database_folder,
        Processes(tmp_path) as services,
        Sandbox(latency=0.02, log_calls=False) as sandbox,
    ):
        s3 = start_s3(services)
        store = s3fs.S3FileSystem(endpoint_url=s3, **S3_KEYS)
        store.mkdir("osdu")
        land(store)
        settings = settings_for(sandbox, start_postgres(services, database_folder), start_redis(services, tmp_path), s3)

        def stats():
            return requests.get(f"{sandbox.url}/sandbox/stats", timeout=30).json()

        with Deployment(tmp_path / "control", settings, [Path(__file__).with_name("cluster_dag.py")]) as airflow:
            workers = {home: start_worker(airflow, home) for home in (tmp_path / "one", tmp_path / "two")}
            started = time.monotonic()
            run = airflow.trigger("cluster", "bulk", {"files": ["bulk"]})
            wait_for(lambda: stats()["records"] > RECORDS * 0.4 or run.has_ended(), "half of the load", 600)
            task = psutil.Process(run.task(SAVE)["pid"])
            (victim,) = (each for each in workers.values() if each.pid in [parent.pid for parent in task.parents()])
            kill(victim)
            at_death = stats()["records"]
            assert run.wait(600) == "success"
            print(f"\nKilled at {at_death:,} records. {run.xcom(FINISH, 'summary')} {time.monotonic() - started:.0f} s")
            tries = Counter((each["task_id"], each["try_number"]) for each in run.instances())
            report = airflow.session_of("admin").get(f"{airflow.url}/osdu/reports/cluster/bulk/report.json").json()

        assert 0 < at_death < RECORDS
        assert (stats()["records"], stats()["versions"]) == (RECORDS, RECORDS)
        assert report["counts"]["created"] + report["counts"]["unchanged"] == RECORDS
        assert tries[SAVE, 2] == 1 and tries[VALIDATE, 1] > 2
        assert all(logs_of(home, VALIDATE) for home in workers)
        assert any(" a second" in log for home in workers for log in logs_of(home, SAVE))  # progress and rate
        assert store.find("osdu/work/history") and not list(tmp_path.glob("*/osdu-ingest"))
