"""Queues, gateways, changing capacity and noise."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from osdu_ingest.sandbox import Faults
from tests.sandbox.client import STORAGE, Client
from tests.support.builders import well_id, well_with


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def is_timeout_page(response):
    return (response.status_code, response.headers["Content-Type"]) == (504, "text/html")


def test_queued_writes_run_in_order_once_there_is_a_slot(sandbox):
    def write(key):
        with Client(sandbox) as client:
            return client.write(well_with(key)).status_code

    sandbox.write_queue, sandbox.write_slots = True, 0
    with ThreadPoolExecutor(4) as pool:
        replies = []
        for key in "abcd":
            replies.append(pool.submit(write, key))
            wait_until(lambda: sandbox.writes_in_progress == len(replies))
        sandbox.latency, sandbox.write_slots = 0.1, 1
    assert [reply.result() for reply in replies] == [201] * 4
    assert sandbox.writes == [[well_id(key)] for key in "abcd"]
    # Each write's service time starts with its turn, so the last one waited for three whole writes.
    assert sandbox.queue_waits[3] >= 3 * 0.05
    assert (sandbox.writes_in_progress, sandbox.version_count) == (0, 4)


def test_slots_change_after_the_first_write(sandbox, client):
    sandbox.write_queue, sandbox.slot_changes = True, [(0, 0), (0.05, 3)]
    assert sandbox.write_slots == 8
    assert (client.write(well_with()).status_code, sandbox.write_slots) == (201, 3)
    assert sandbox.queue_waits[0] > 0


@pytest.mark.parametrize(("fate", "stored"), [("land", [well_id("a")]), ("drop", [])])
def test_a_write_that_times_out_in_the_queue(sandbox, client, fate, stored):
    sandbox.write_queue, sandbox.write_slots = True, 0
    sandbox.gateway_timeout, sandbox.timed_out_writes = 0.02, fate
    assert is_timeout_page(client.write(well_with()))
    assert sandbox.writes_in_progress == len(stored)
    sandbox.write_slots = 1
    wait_until(lambda: not sandbox.writes_in_progress)
    assert list(sandbox.records()) == stored


@pytest.mark.parametrize(("fate", "next_status"), [("land", 429), ("drop", 201)])
def test_only_a_dropped_write_frees_its_slot(sandbox, client, fate, next_status):
    sandbox.latency, sandbox.write_slots = 1000, 1
    sandbox.gateway_timeout, sandbox.timed_out_writes = 0.02, fate
    assert is_timeout_page(client.write(well_with("a")))
    assert is_timeout_page(client.search())
    sandbox.latency, sandbox.gateway_timeout = 0, None
    assert client.write(well_with("b")).status_code == next_status


def test_a_write_dropped_just_before_its_end_stores_nothing(sandbox, client):
    sandbox.latency, sandbox.timed_out_writes = 0.5, "drop"
    sandbox.gateway_timeout = 0.99 * sandbox.modelled_seconds("storage.write", 1)
    assert is_timeout_page(client.write(well_with()))
    assert (sandbox.records(), sandbox.writes_in_progress) == ({}, 0)


def test_a_write_carries_on_when_the_client_hangs_up(sandbox, client):
    sandbox.write_queue, sandbox.write_slots = True, 0
    with pytest.raises(requests.Timeout):
        requests.Session.request(client, "PUT", f"{sandbox.url}{STORAGE}/records", json=[well_with()], timeout=0.2)
    wait_until(lambda: sandbox.writes_in_progress)
    sandbox.latency, sandbox.write_slots = 0.1, 1
    wait_until(lambda: not sandbox.writes_in_progress)
    assert list(sandbox.records()) == [well_id("a")]


def test_noise_makes_some_equal_writes_too_slow_for_the_gateway(sandbox, client):
    sandbox.latency, sandbox.latency_noise, sandbox.timed_out_writes = 0.2, 1, "drop"
    sandbox.gateway_timeout = sandbox.modelled_seconds("storage.write", 1)
    assert {client.write(well_with()).status_code for _ in range(10)} == {201, 504}


def test_a_late_write_lands_after_its_504(sandbox, client):
    sandbox.faults = Faults(rate=1, kinds=["late-write"], hang_seconds=0.05)
    assert is_timeout_page(client.write(well_with()))
    wait_until(lambda: not sandbox.writes_in_progress)
    assert sandbox.writes == [[well_id("a")]]


def test_every_429_has_the_retry_after_header(sandbox, client):
    sandbox.write_slots, sandbox.retry_after = 0, "7"
    sandbox.fail("search", "throttle", times=1)
    replies = [client.write(well_with()), client.search(), client.search()]
    assert [reply.headers.get("Retry-After") for reply in replies] == ["7", "7", None]
