"""However the command is stopped, running again finishes the load and stores nothing twice."""

import json
import signal
import subprocess
import sys

import pytest

from osdu_ingest.testing import manifest, well, wellbore, work_product
from tests.support.builders import child_of, wells
from tests.support.faults import assert_written_once, load
from tests.support.loading import write_json
from tests.support.signals import stop_when_a_call_hangs

pytestmark = pytest.mark.usefixtures("instant_waits")  # a rerun waits for the write that was under way

RECORDS = 1203
# Where the command is when the signal comes: the call that hangs, and how many of its sort went through before.
POINTS = {
    "validating": ("schema", 1),
    "checking": ("search", 0),
    "comparing": ("storage.read", 2),
    "writing": ("storage.write", 1),
}


@pytest.fixture
def source(sandbox, tmp_path):
    sandbox.put([well("outside")])
    products = [manifest(*work_product(f"log-{number}")) for number in range(200)]
    family = [well("parent"), child_of(well("parent"), "child"), wellbore("bore", of=well("outside"))]
    return write_json(tmp_path / "load.json", [*products, manifest(*family, *wells(600))])


def stop_load(sandbox, source, number, endpoint="storage.write", after=0):
    """Temporary files and the report go beside the source."""
    (temporary := source.with_name("tmp")).mkdir()
    arguments = "run", source, "--report", source.with_name("report.json"), "--concurrency", "2"
    return stop_when_a_call_hangs(sandbox, endpoint, number, *arguments, after=after, TMPDIR=str(temporary))


def assert_a_rerun_finishes(sandbox, source):
    sandbox.recover()
    report = load(sandbox, source)
    assert (report.exit_code, report.counts["created"] + report.counts["unchanged"]) == (0, RECORDS)
    assert_written_once(sandbox, sandbox.records().keys() - {well("outside")["id"]})


@pytest.mark.parametrize("point", POINTS)
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_a_signal_at_any_point(sandbox, source, point, number):
    code, output = stop_load(sandbox, source, number, *POINTS[point])
    report_file = source.with_name("report.json")
    if number == signal.SIGKILL:
        assert (code, report_file.exists()) == (-signal.SIGKILL, False)
    else:
        assert code == 130
        assert "Run it again to finish it" in output
        assert "Traceback" not in output
        assert not list(source.with_name("tmp").iterdir())
        if point != "validating":
            report = json.loads(report_file.read_text())
            assert (report["status"], sum(report["counts"].values())) == ("unfinished", RECORDS)
            assert set(report["ids"].get("created", ())) <= sandbox.records().keys()
    assert_a_rerun_finishes(sandbox, source)


def test_a_kill_after_a_write_that_half_failed(sandbox, source):
    sandbox.fail("storage.write", "partial-write", times=1)
    assert stop_load(sandbox, source, signal.SIGKILL)[0] == -signal.SIGKILL
    half_failed = next(call.ids for call in sandbox.calls if call.fault == "partial-write")
    sandbox.recover()
    report = load(sandbox, source)
    assert (report.exit_code, len(sandbox.records())) == (0, RECORDS + 1)
    assert set(report.ids.get("updated", ())) <= set(half_failed)  # written again, so that Search hears of them
    assert_written_once(sandbox, sandbox.records().keys() - {well("outside")["id"]})


def test_a_kill_after_a_write_whose_reply_is_lost(sandbox, source):
    sandbox.fail("storage.write", "lost-reply", times=1)
    assert stop_load(sandbox, source, signal.SIGKILL)[0] == -signal.SIGKILL
    assert_a_rerun_finishes(sandbox, source)
    assert len(sandbox.writes) > 1


def test_a_signal_that_the_waiting_thread_misses_still_stops_it():
    program = """
import signal, threading
from osdu_ingest.cli.signals import interrupt_on_signals

interrupt_on_signals()
try:
    threading.Timer(0.1, lambda: signal.pthread_kill(threading.get_ident(), signal.SIGTERM)).start()
    threading.Event().wait()
except KeyboardInterrupt:
    print("stopped")
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True, timeout=60) == "stopped\n"
