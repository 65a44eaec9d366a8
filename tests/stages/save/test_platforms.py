"""Loads over real HTTP on platforms that queue, cut writes off or answer late. The benchmark times them."""

import pytest

from osdu_ingest.sandbox import Faults, Sandbox
from osdu_ingest.stages.save import late_writes
from osdu_ingest.testing import reference, well
from tests.support.builders import wells
from tests.support.faults import assert_written_once, load
from tests.support.loading import counts

SCALE = 0.04


@pytest.fixture(autouse=True)
def scaled_waits(monkeypatch):
    monkeypatch.setattr(late_writes, "LEAST_WAIT_SECONDS", 0.2)


@pytest.mark.parametrize(
    ("platform", "limited_by"),
    [
        ({"write_slots": 2}, "storage-throttled"),
        ({"write_slots": 1, "write_queue": True}, "storage-queued"),
        ({"write_slots": 2, "gateway_timeout": 8 * SCALE, "timed_out_writes": "land"}, "storage-gateway"),
        ({"write_slots": 2, "gateway_timeout": 8 * SCALE, "timed_out_writes": "drop"}, "storage-gateway"),
    ],
    ids=str,
)
def test_each_record_is_stored_once_and_the_verdict_names_the_limit(platform, limited_by):
    with Sandbox(latency=SCALE, **platform) as sandbox:
        report = load(sandbox, wells(1600))
        assert (counts(report), sandbox.writes_in_progress) == ({"created": 1600}, 0)
        assert_written_once(sandbox, report.ids["created"])
    assert report.timing.verdict.limited_by == limited_by
    assert "--concurrency" not in report.timing.verdict.advice


def test_a_gateway_too_strict_for_the_first_writes():
    with Sandbox(latency=SCALE, gateway_timeout=2.2 * SCALE, timed_out_writes="drop") as sandbox:
        assert counts(load(sandbox, wells(400))) == {"created": 400}


def test_the_caps_hold_and_the_verdict_says_when_one_is_the_limit():
    with Sandbox(latency=SCALE, write_slots=2) as sandbox:
        report = load(sandbox, wells(1000), concurrency=2, batch_size=70)
    assert ({write.status for write in report.timing.writes}, max(map(len, sandbox.writes))) == ({201}, 70)
    assert report.timing.verdict.limited_by == "concurrency"


def test_the_verdict_names_a_chain_and_an_outage():
    chain = [well("0"), *(well(str(n), After=reference(well(str(n - 1)))) for n in range(1, 300))]
    with Sandbox(latency=SCALE) as sandbox:
        assert load(sandbox, chain).timing.verdict.limited_by == "references"
        sandbox.fail("storage.write", "throttle")
        assert load(sandbox, wells(1), retry_seconds=0).timing.verdict.limited_by == "outage"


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
