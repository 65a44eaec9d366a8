"""Capacity, the call log, the database file and the command."""

import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest
import requests
from click.testing import CliRunner

from osdu_ingest.cli.sandbox import sandbox as command
from osdu_ingest.errors import UsageError
from osdu_ingest.sandbox import Sandbox
from tests.sandbox.client import Client
from tests.support.builders import legal, well_id, well_with


def test_the_latency_model():
    sandbox = Sandbox([], latency=0.1, slow={"search": 3})
    calls = [("storage.write", 500), ("storage.read", 100), ("search", 0), ("legal", 0), ("token", 0)]
    assert [sandbox.modelled_seconds(*call) for call in calls] == pytest.approx([2.45, 0.1, 0.3, 0.02, 0])


def test_a_write_beyond_the_slots_gets_429_and_stopping_breaks_the_others():
    def write(key):
        with Client(sandbox) as client:
            return client.write(well_with(key))

    with ThreadPoolExecutor(64) as pool, Sandbox([], latency=1000, write_slots=64) as sandbox:
        waiting = [pool.submit(write, number) for number in range(64)]
        while sandbox.count("storage.write") < 64 and not any(future.done() for future in waiting):
            time.sleep(0.01)
        assert write("extra").status_code == 429
    assert all(isinstance(future.exception(), requests.ConnectionError) for future in waiting)


def test_a_slot_is_free_again_after_a_reply_or_a_refusal(sandbox, client):
    sandbox.write_slots, sandbox.latency = 1, 0.01
    assert [client.write(record).status_code for record in (well_with(), well_with(data={}), well_with())] == [
        201,
        400,
        201,
    ]


def test_the_call_log(sandbox, client):
    sandbox.put([well_with("seeded")])
    client.write(well_with())
    (call,) = sandbox.calls
    assert (call.endpoint, call.status, call.headers["Data-Partition-Id"]) == ("storage.write", 201, "opendes")
    sandbox.clear_calls()
    assert (sandbox.calls, sandbox.writes, sandbox.count("storage.write")) == ([], [], 0)


def test_stats_need_no_call_log():
    with Sandbox([], log_calls=False) as sandbox, Client(sandbox) as client:
        client.write(well_with("a"), well_with("b"))
        client.write(well_with("a"))
        sandbox.delete(well_id("b"))
        sandbox.write_slots = 0
        client.write(well_with("c"))
        stats = client.get("/sandbox/stats").json()
    assert stats == {"calls": {"storage.write": 3}, "throttled_writes": 1, "records": 1, "versions": 3}
    assert (sandbox.calls, sandbox.writes) == ([], [])


def test_records_versions_and_deletions_survive_a_restart(tmp_path):
    with Sandbox([], tmp_path / "osdu.db") as first:
        first.put([well_with("a"), well_with("b")])
        first.put([well_with("a", data={"Name": "B"})])
        first.delete(well_id("b"))
        before = first.records(), first.versions(well_id("a"))
        with pytest.raises(UsageError, match="locked"):
            Sandbox([], tmp_path / "osdu.db")
    with Sandbox([], tmp_path / "osdu.db") as second:
        assert (second.records(), second.versions(well_id("a"))) == before


@pytest.mark.parametrize(
    ("statement", "message"), [("PRAGMA user_version = 2", "upgrade"), ("CREATE TABLE t (x)", "another program")]
)
def test_a_newer_or_foreign_database_is_refused(tmp_path, statement, message):
    with closing(sqlite3.connect(tmp_path / "osdu.db")) as database:
        database.execute(statement)
    with pytest.raises(UsageError, match=message):
        Sandbox([], tmp_path / "osdu.db")


def test_a_port_in_use_is_a_usage_error(sandbox):
    with pytest.raises(UsageError, match=f"port {sandbox.port}"), Sandbox([], port=sandbox.port):
        pass


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_command_prints_its_settings_and_stops_cleanly(tmp_path, stop):
    program = "from osdu_ingest.cli.sandbox import sandbox; sandbox()"
    options = ["--schemas", tmp_path, "--legal-tag", "opendes-public", "--check-token"]
    with subprocess.Popen([sys.executable, "-c", program, *options], stdout=subprocess.PIPE, text=True) as process:
        try:
            lines = [process.stdout.readline().strip().removeprefix("export OSDU_").split("=") for _ in range(3)]
            with Client(SimpleNamespace(**{name.lower(): value for name, value in lines})) as client:
                assert client.write(well_with()).status_code == 201
                assert client.write(well_with(legal=legal(tags=["other"]))).status_code == 400
                client.use("wrong")
                assert client.write(well_with()).status_code == 401
        finally:
            process.send_signal(stop)
    assert process.returncode == 0


@pytest.mark.parametrize("value", ["disk=2", "search=fast", "search=2"])
def test_the_command_refuses_a_slowdown_that_would_do_nothing(value):
    result = CliRunner().invoke(command, ["--slow", value])
    assert (result.exit_code, "--slow" in result.output) == (2, True)
