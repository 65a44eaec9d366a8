"""Loads over real HTTP on platforms that queue, cut writes off or answer late. The benchmark times them."""

import signal
import threading
import time

import pytest

from osdu_ingest import undo
from osdu_ingest.history.history import History, history_root
from osdu_ingest.platform.storage import Storage
from osdu_ingest.sandbox import Faults, Sandbox
from osdu_ingest.stages.save import late_writes
from osdu_ingest.testing import well
from tests.support.builders import edit, wells
from tests.support.faults import assert_written_once, load
from tests.support.loading import counts, settings_for

SCALE = 0.04


@pytest.fixture(autouse=True)
def scaled_waits(monkeypatch):
    monkeypatch.setattr(late_writes, "LEAST_WAIT_SECONDS", 0.2)


@pytest.mark.parametrize(
    "platform",
    [
        {"write_slots": 2},
        {"write_slots": 1, "write_queue": True},
        {"write_slots": 2, "gateway_timeout": 8 * SCALE, "timed_out_writes": "land"},
        {"write_slots": 2, "gateway_timeout": 8 * SCALE, "timed_out_writes": "drop"},
    ],
    ids=str,
)
def test_each_record_is_stored_once(platform):
    with Sandbox(latency=SCALE, **platform) as sandbox:
        report = load(sandbox, wells(1600))
        assert (counts(report), sandbox.writes_in_progress) == ({"created": 1600}, 0)
        assert_written_once(sandbox, report.ids["created"])


def test_a_gateway_too_strict_for_the_first_writes():
    with Sandbox(latency=SCALE, gateway_timeout=2.2 * SCALE, timed_out_writes="drop") as sandbox:
        assert counts(load(sandbox, wells(400))) == {"created": 400}


def test_the_caps_hold():
    with Sandbox(latency=SCALE, write_slots=2) as sandbox:
        report = load(sandbox, wells(1000), concurrency=2, batch_size=70)
    assert ({write.status for write in report.timing.writes}, max(map(len, sandbox.writes))) == ({201}, 70)


def test_a_write_that_lands_after_it_was_given_up_on_cannot_undo_the_next_load(sandbox, monkeypatch):
    monkeypatch.setattr(late_writes, "LEAST_WAIT_SECONDS", 1)
    sandbox.faults = Faults(rate=0, hang_seconds=1.7).fail("storage.write", "late-write", times=1)
    assert load(sandbox, well("a", Name="Typo")).ok
    assert (sandbox.writes_in_progress, len(sandbox.writes)) == (0, 2)
    assert load(sandbox, well("a", Name="Corrected")).ok
    assert sandbox.records()[well("a")["id"]]["data"]["Name"] == "Corrected"


def test_an_outage_says_when_a_write_may_still_land(sandbox):
    sandbox.fail("storage.write", "late-write")
    assert "may still be carrying out a write" in load(sandbox, well("a"), retry_seconds=0).outage


@pytest.mark.parametrize("next_run", ["correction", "undo"])
def test_the_run_after_an_outage_waits_for_a_write_that_may_still_land(sandbox, monkeypatch, next_run):
    monkeypatch.setattr(late_writes, "LEAST_WAIT_SECONDS", 1)
    sandbox.faults = Faults(rate=0, hang_seconds=0.7).fail("storage.write", "late-write", times=1)
    stopped = load(sandbox, well("a", Name="Typo"), retry_seconds=0)
    if next_run == "undo":
        assert counts(undo(stopped.run, settings=settings_for(sandbox))) == {"deleted": 1}
    else:
        assert counts(load(sandbox, well("a", Name="Corrected"))) == {"updated": 1}
    names = [each["data"]["Name"] for each in sandbox.records().values()]
    assert (sandbox.writes_in_progress, names) == (0, [] if next_run == "undo" else ["Corrected"])


@pytest.mark.parametrize(("name", "outcome"), [("Typo", "updated"), ("Theirs", "superseded")])
def test_our_write_that_lands_over_a_correction_is_not_taken_for_an_edit(sandbox, instant_waits, name, outcome):
    sandbox.fail("storage.write", "gateway-page", times=1)
    assert load(sandbox, well("a", Name="Typo"), retry_seconds=0).outage
    assert counts(load(sandbox, well("a", Name="Corrected"))) == {"created": 1}
    edit(sandbox, well("a")["id"], Name=name)
    assert counts(load(sandbox, well("a", Name="Corrected"))) == {outcome: 1}


def test_an_edit_that_repeats_our_unanswered_write_long_after_is_kept(sandbox, instant_waits, monkeypatch):
    sandbox.fail("storage.write", "gateway-page", times=1)
    assert load(sandbox, well("a", Name="First"), retry_seconds=0).outage
    load(sandbox, well("a", Name="Second"))
    tomorrow = time.time_ns() + 24 * 3600 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: tomorrow)
    edit(sandbox, well("a")["id"], Name="First")
    assert counts(load(sandbox, well("a", Name="Second"))) == {"superseded": 1}


def test_an_edit_that_repeats_our_unanswered_write_after_its_undo_is_kept(sandbox, instant_waits):
    load(sandbox, well("a", Name="First"))
    sandbox.fail("storage.write", "lost-reply", times=1)
    stopped = load(sandbox, well("a", Name="Second"), retry_seconds=0)
    assert counts(undo(stopped.run, settings=settings_for(sandbox))) == {"restored": 1}
    edit(sandbox, well("a")["id"], Name="Second")
    assert counts(load(sandbox, well("a", Name="First"))) == {"superseded": 1}


def test_an_undo_after_ctrl_c_waits_for_the_write_that_was_under_way(sandbox, monkeypatch):
    def interrupted_write(*arguments):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.5)
        sandbox.put([well("a")])

    monkeypatch.setattr(late_writes, "LEAST_WAIT_SECONDS", 0.7)
    monkeypatch.setattr(Storage, "attempt_write", interrupted_write)
    with pytest.raises(KeyboardInterrupt):
        load(sandbox, well("a"))
    with History(history_root(), settings_for(sandbox)) as history:
        ((run,),) = history.query("SELECT id FROM runs")
    assert counts(undo(run, settings=settings_for(sandbox))) == {"deleted": 1}
