"""Faults that end before the retries do cost nothing but time."""

import pytest

from osdu_ingest.sandbox import Faults
from osdu_ingest.testing import manifest, work_product
from tests.support.builders import wells
from tests.support.faults import (
    ENDPOINTS,
    GENERAL_FAULTS,
    assert_written_once,
    client_of,
    load,
    touching_every_endpoint,
)
from tests.support.loading import counts

pytestmark = pytest.mark.usefixtures("instant_waits")


@pytest.mark.parametrize(
    ("endpoint", "kind"),
    [
        *((endpoint, kind) for endpoint in ENDPOINTS for kind in (*GENERAL_FAULTS, "token-expiry")),
        *(("token", kind) for kind in GENERAL_FAULTS),
        ("storage.write", "partial-write"),
        ("storage.write", "too-large"),
        ("storage.read", "unlisted-ids"),
        ("search", "partial-search"),
    ],
)
def test_each_fault_on_each_endpoint(sandbox, endpoint, kind):
    records, expected = touching_every_endpoint(sandbox)
    sandbox.faults = Faults(rate=0, hang_seconds=0).fail(endpoint, kind, times=3)
    report = load(sandbox, records, auth=client_of(sandbox))
    assert any(call.fault == kind for call in sandbox.calls)
    assert counts(report) == expected
    assert_written_once(sandbox, report.ids["created"] + report.ids["updated"])


def test_a_reply_that_never_comes_is_given_up_on(sandbox):
    sandbox.faults = Faults(rate=0, hang_seconds=3600).fail("storage.write", "hang", times=1)
    assert counts(load(sandbox, wells(3), timeout_seconds=0.5)) == {"created": 3}


def test_a_lost_reply_is_read_back_and_not_sent_again(sandbox):
    sandbox.fail("storage.write", "lost-reply")
    assert counts(load(sandbox, wells(10))) == {"created": 10}
    assert sandbox.count("storage.write") == 1


def test_writes_that_are_all_partial_still_store_each_record_once(sandbox):
    sandbox.fail("storage.write", "partial-write")
    report = load(sandbox, wells(200), concurrency=1)
    assert counts(report) == {"created": 200}
    assert_written_once(sandbox, report.ids["created"])


def test_a_platform_with_one_write_slot_takes_everything(sandbox):
    sandbox.write_slots, sandbox.latency = 1, 0.002
    report = load(sandbox, wells(400), retry_seconds=3600)
    assert counts(report) == {"created": 400}
    assert_written_once(sandbox, report.ids["created"])


def test_work_products_are_stored_exactly_once_although_a_fifth_of_all_calls_fail(sandbox):
    sandbox.faults = Faults(seed=1, rate=0.2, hang_seconds=0.01)
    report = load(sandbox, [manifest(*work_product(f"log-{n}")) for n in range(3334)], auth=client_of(sandbox))
    assert counts(report) == {"created": 10_002}
    assert len(sandbox.records()) == 10_002
    assert_written_once(sandbox, sandbox.records())
    assert sandbox.faults.injected
