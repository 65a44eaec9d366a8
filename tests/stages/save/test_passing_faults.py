"""Faults that end before the retries do cost nothing but time."""

import pytest

from osdu_ingest.platform.services import Platform
from osdu_ingest.sandbox import Faults
from osdu_ingest.state.meter import Meter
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
from tests.support.loading import counts, settings_for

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


@pytest.mark.parametrize("kind", ["partial-write", "not-indexed"])
@pytest.mark.parametrize("then", ["throttle", "lost-reply"])
def test_a_write_that_storage_failed_is_sent_again_although_it_reads_back(sandbox, kind, then):
    sandbox.fail("storage.write", kind, times=1)
    sandbox.fail("storage.write", then, times=1)
    assert counts(load(sandbox, wells(10))) == {"created": 10}
    with Platform(settings_for(sandbox), Meter()) as platform:
        indexed = platform.search.latest_versions(list(sandbox.records()))
    assert indexed == {record_id: stored["version"] for record_id, stored in sandbox.records().items()}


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


def test_a_failure_to_renew_the_token_is_not_taken_for_a_failed_write(sandbox):
    sandbox.faults = Faults(rate=0, hang_seconds=0).fail("token", "server-error", times=1, after=1)
    sandbox.fail("storage.write", "token-expiry", times=1)
    sandbox.fail("storage.write", "lost-reply", times=1)
    assert counts(load(sandbox, wells(1), auth=client_of(sandbox))) == {"created": 1}
    assert [call.fault for call in sandbox.calls if call.fault] == ["token-expiry", "server-error", "lost-reply"]
    assert len(sandbox.writes) == 1
