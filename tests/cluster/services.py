"""PostgreSQL, Redis and an S3 stand-in, each on a free loopback port."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

from harness.deployment import free_port, wait_for

S3_KEYS = {"key": "testing", "secret": "testing"}


def start_postgres(processes, folder):
    """`folder` must be reachable by the user postgres, since the server refuses to run as root."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    assert initdb, "PostgreSQL's server is not installed"
    programs, port, options = Path(initdb).resolve().parent, str(free_port()), {"cwd": folder}
    if os.geteuid() == 0:
        options["user"] = "postgres"
        shutil.chown(folder, "postgres")
    subprocess.run([initdb, "-D", folder, "-U", "airflow", "-A", "trust"], check=True, capture_output=True, **options)
    address = ["-h", "127.0.0.1", "-p", port]
    private = ["-c", "dynamic_shared_memory_type=mmap"]  # in its folder, so that a kill leaves nothing behind
    processes.start("postgres", [programs / "postgres", "-D", folder, "-k", "", *private, *address], **options)
    wait_for(lambda: not subprocess.run([programs / "pg_isready", "-q", *address]).returncode, "PostgreSQL")
    return f"postgresql+psycopg2://airflow@127.0.0.1:{port}/postgres"


def start_redis(processes, folder):
    port = free_port()
    processes.start("redis", ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""], cwd=folder)
    wait_for(lambda: _listens(port), "Redis")
    return f"redis://127.0.0.1:{port}/0"


def start_s3(processes):
    port = free_port()
    processes.start("s3", [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)])
    wait_for(lambda: _listens(port), "the S3 stand-in")
    return f"http://127.0.0.1:{port}"


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
