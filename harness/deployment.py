"""A real Airflow on loopback, of whichever version is installed, driven over REST."""

import json
import os
import secrets
import shutil
import signal
import socket
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

import psutil
import requests

from osdu_ingest.state.run_folders import REPORT, RunFolders
from osdu_ingest.testing.airflow_home import AIRFLOW, isolated_environment

AIRFLOW_3 = not version("apache-airflow").startswith("2.")
PASSWORD = secrets.token_hex(8)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.25)
    return result


def answers(url):
    try:
        return requests.get(url, timeout=30).status_code < 500
    except requests.ConnectionError:
        return False


def kill(process):
    """With all that it started. Airflow gives tasks process groups of their own, so one signal would miss them."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process.pid)
        parent.suspend()
        for each in [*parent.children(recursive=True), parent]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Processes:
    def __init__(self, log_folder):
        self._log_folder, self._running = log_folder, []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in reversed(self._running):
            if process.returncode is None:
                kill(process)

    def start(self, name, command, **options):
        with (self._log_folder / f"{name}.out").open("w") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True, **options)
        self._running.append(process)
        return process


class Deployment(Processes):
    """Has the package's DAGs and any `extra_dags`. `settings` are environment variables."""

    def __init__(self, home, settings, extra_dags=()):
        home.mkdir(exist_ok=True)
        super().__init__(home)
        self.home, self.port = home, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._api = f"{self.url}/api/{'v2' if AIRFLOW_3 else 'v1'}"
        self._session = requests.Session()
        environment = isolated_environment(home)
        shutil.copytree(environment["AIRFLOW__CORE__DAGS_FOLDER"], home / "dags")
        for path in extra_dags:
            shutil.copy(path, home / "dags")
        own = self._common_settings() | (self._settings_3() if AIRFLOW_3 else self._settings_2())
        self.environment = environment | {f"AIRFLOW__{name}": value for name, value in own.items()} | settings
        # Airflow 2 keeps SQLite to its sequential executor, which starts Python anew for each task.
        self.environment["_AIRFLOW__SKIP_DATABASE_EXECUTOR_COMPATIBILITY_CHECK"] = "1"
        self.environment["GUNICORN_CMD_ARGS"] = "--threads 4"  # a browser's idle connection would block its web server

    def _common_settings(self):
        return {
            "CORE__DAGS_FOLDER": str(self.home / "dags"),
            "CORE__EXECUTOR": "LocalExecutor",
            "CORE__PARALLELISM": "4",
            "CORE__TEST_CONNECTION": "Enabled",
            "SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.2",
        }

    def _settings_3(self):
        (self.home / "passwords.json").write_text(json.dumps({"admin": PASSWORD, "stranger": PASSWORD}))
        return {
            "API__BASE_URL": self.url,
            "API_AUTH__JWT_SECRET": secrets.token_hex(64),
            "CORE__SIMPLE_AUTH_MANAGER_USERS": "admin:admin,stranger:viewer",
            "CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(self.home / "passwords.json"),
        }

    def _settings_2(self):
        return {
            "API__AUTH_BACKENDS": "airflow.api.auth.backend.basic_auth,airflow.api.auth.backend.session",
            "DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{self.home}/airflow.db?timeout=60",
            # SQLite has no row locks, so a task that schedules its successor would race the scheduler.
            "SCHEDULER__SCHEDULE_AFTER_TASK_EXECUTION": "False",
            "WEBSERVER__WORKER_REFRESH_INTERVAL": "0",
            "WEBSERVER__BASE_URL": self.url,
        }

    def __enter__(self):
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def _start(self):
        self.command("db", "migrate")
        address = ["--port", str(self.port), "--workers", "1"]
        if AIRFLOW_3:
            self.serve("api-server", "--host", "127.0.0.1", *address)
            self.command("dags", "reserialize")  # in place of a DAG processor, as the files never change
        else:
            names = ["-u", "admin", "-f", "Ad", "-l", "Min", "-e", "admin@example.com"]
            self.command("users", "create", *names, "-r", "Admin", "-p", PASSWORD)
            self.serve("webserver", "--hostname", "127.0.0.1", *address)
        self._scheduler = self.serve("scheduler", "--skip-serve-logs")
        wait_for(lambda: answers(f"{self._api}/version"), f"Airflow's API; see {self.home}")
        self._session = self.session_of("admin")

    def command(self, *arguments):
        done = subprocess.run([*AIRFLOW, *arguments], env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout

    def serve(self, component, *arguments):
        return self.start(component, [*AIRFLOW, component, *arguments], env=self.environment, cwd=self.home)

    @contextmanager
    def scheduler_held(self):
        """On SQLite, creating a backfill collides with the scheduler, and can crash it."""
        with closing(sqlite3.connect(self.home / "airflow.db", timeout=60)) as database:
            database.execute("begin immediate")  # so that it is not stopped with the write lock in hand
            self._scheduler.send_signal(signal.SIGSTOP)
            os.waitpid(self._scheduler.pid, os.WUNTRACED)
        try:
            yield
        finally:
            self._scheduler.send_signal(signal.SIGCONT)

    def session_of(self, user):
        session = requests.Session()
        if AIRFLOW_3:
            reply = session.post(f"{self.url}/auth/token", json={"username": user, "password": PASSWORD})
            session.headers["Authorization"] = f"Bearer {reply.json()['access_token']}"
        else:
            session.auth = (user, PASSWORD)
        session.headers["Connection"] = "close"  # the server drops idle connections
        return session

    def call(self, method, path, body=None):
        assert self._scheduler.poll() is None, f"the scheduler died; see {self.home}"
        reply = self._session.request(method, self._api + path, json=body, timeout=120)
        assert reply.ok, f"{method} {path}: {reply.status_code} {reply.text[:1000]}"
        return reply.json() if reply.content else None

    def trigger(self, dag_id, run_id, conf, **dates):
        body = {"dag_run_id": run_id, "conf": conf, **({"logical_date": None} if AIRFLOW_3 else {}), **dates}
        self.call("POST", f"/dags/{dag_id}/dagRuns", body)
        return Run(self, dag_id, run_id)

    def set_paused(self, dag_id, paused):
        self.call("PATCH", f"/dags/{dag_id}?update_mask=is_paused", {"is_paused": paused})

    def runs(self, dag_id):
        return self.call("GET", f"/dags/{dag_id}/dagRuns")["dag_runs"]


class Run:
    def __init__(self, airflow, dag_id, run_id):
        self._airflow, self.dag_id, self.run_id = airflow, dag_id, run_id
        self.path = f"/dags/{dag_id}/dagRuns/{quote(run_id)}"

    def has_ended(self):
        """If so, its state."""
        state = self._airflow.call("GET", self.path)["state"]
        return state in ("success", "failed") and state

    def wait(self, seconds=120):
        return wait_for(self.has_ended, f"the run {self.run_id}; see {self._airflow.home}", seconds)

    def instances(self):
        return self._airflow.call("GET", f"{self.path}/taskInstances")["task_instances"]

    def task(self, task_id):
        return next(each for each in self.instances() if each["task_id"] == task_id)

    def clear(self, *task_ids):
        body = {"dag_run_id": self.run_id, "task_ids": task_ids, "dry_run": False, "only_failed": False}
        self._airflow.call("POST", f"/dags/{self.dag_id}/clearTaskInstances", body | {"reset_dag_runs": True})

    def delete(self):
        self._airflow.call("DELETE", self.path)

    def xcom(self, task_id, key):
        path = f"{self.path}/taskInstances/{task_id}/xcomEntries/{key}?stringify=false"
        return self._airflow.call("GET", path)["value"]

    def log(self, task_id):
        folder = self._airflow.home / "logs" / f"dag_id={self.dag_id}" / f"run_id={self.run_id}" / f"task_id={task_id}"
        return "".join(path.read_text() for path in sorted(folder.rglob("*.log")))

    @property
    def report_folder(self):
        return RunFolders(Path(self._airflow.home, "osdu-ingest")).reports(self.dag_id, self.run_id)

    def report(self):
        return json.loads((self.report_folder / REPORT).read_bytes())
