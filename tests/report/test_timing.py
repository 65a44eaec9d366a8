"""Where the time went, and how writes are spread over Storage's slots."""

import os
import threading
import time

import pytest

from osdu_ingest.report import verdict
from osdu_ingest.sandbox import Sandbox
from osdu_ingest.state.meter import Call
from osdu_ingest.testing import manifest, well, wellbore
from tests.support.loading import load, write_json

HELD = well("held")


@pytest.mark.parametrize("service", ["schema", "search", "legal", "storage"])
def test_the_verdict_names_the_service_that_was_slowed(service):
    about_a_second = {"schema": 5000, "search": 1000, "legal": 5000, "storage": 1000}
    with Sandbox(latency=0.001, slow={service: about_a_second[service]}) as sandbox:
        sandbox.put([HELD])
        verdict = load(sandbox, manifest(wellbore("b", HELD))).timing.verdict
    assert verdict.limited_by == service
    assert service.capitalize() in verdict.text


def test_the_verdict_names_slow_input(sandbox, tmp_path):
    pipe = tmp_path / "slow.json"
    os.mkfifo(pipe)
    threading.Thread(target=lambda: (time.sleep(1), write_json(pipe, HELD))).start()
    assert load(sandbox, pipe).timing.verdict.limited_by == "input"


def test_a_platform_with_two_slots_is_rarely_throttled_and_the_verdict_says_so():
    with Sandbox(latency=0.03, slow={"storage": 1.5}, write_slots=2) as sandbox:
        report = load(sandbox, manifest(*(well(str(number)) for number in range(1000))), settings={"batch_size": 20})
    statuses = [write.status for write in report.timing.writes]
    assert (report.ok, statuses.count(201)) == (True, 50)
    assert 0 < statuses.count(429) <= 20
    assert "took 2 writes at once and refused more" in report.timing.verdict.text


def test_a_reply_that_is_slow_to_arrive_does_not_count_as_a_further_slot():
    writes = [Call("storage", "write", start, 1.01, 201, 20) for start in (0, 0.5, 1, 1.5, 2)]
    assert (verdict._peak(writes), verdict._peak(writes, verdict._SHARE_AT_CAPACITY)) == (3, 2)


def test_the_figures_agree_with_what_the_platform_saw(sandbox):
    sandbox.put([HELD])
    sandbox.fail("search", "throttle", times=2)
    timing = load(sandbox, manifest(wellbore("b", HELD))).timing
    assert [stage.name for stage in timing.stages] == ["validate", "check references", "save"]
    assert sum(step.share for stage in timing.stages for step in stage.steps) == pytest.approx(1, abs=0.02)
    assert (
        timing.services["search"].calls,
        timing.services["search"].retries,
        timing.services["search"].throttled,
    ) == (3, 2, 2)
    assert timing.services["storage"].operations == {"read": 1, "write": 1}
    assert sum(service.calls for service in timing.services.values()) == len(sandbox.calls) == len(timing.slowest)
