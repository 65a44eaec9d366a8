"""Random record graphs under random faults, against a model. OSDU_TEST_SCHEDULES sets how many."""

import os
from random import Random

import pytest

from harness.deployment import wait_for
from osdu_ingest.sandbox import Faults
from osdu_ingest.sandbox.faults import KINDS
from osdu_ingest.stages.save import late_writes
from tests.stages.save import model
from tests.support.faults import assert_written_once, client_of, load
from tests.support.loading import counts

pytestmark = pytest.mark.usefixtures("instant_waits")

SCHEDULES = int(os.environ.get("OSDU_TEST_SCHEDULES", "40"))
ADDED_BY_STORAGE = ("version", "createUser", "createTime", "modifyUser", "modifyTime")


@pytest.mark.parametrize("seed", range(SCHEDULES))
def test_a_random_load_ends_as_the_model_says(sandbox, seed, monkeypatch):
    random = Random(seed)
    late_seconds = 0.03 * (seed % 3 == 0)
    if late_seconds:
        monkeypatch.setattr(late_writes, "LEAST_WAIT_SECONDS", 8 * late_seconds)
    nodes = model.generate(random)
    manifest, expected = model.manifest(nodes), model.outcomes(nodes)
    written = [node for node in nodes if expected[node] in ("created", "updated")]
    prepare(sandbox, nodes)
    before = by_name(sandbox)
    settings = {"batch_size": random.choice([1, 2, 3, 7, 500]), "concurrency": random.choice([1, 2, 4])}

    def run(**options):
        report = load(sandbox, manifest, auth=client_of(sandbox), **settings, **options)
        assert sum(report.counts.values()) == len(manifest["MasterData"])
        assert report.exit_code == 3 or not sandbox.writes_in_progress
        wait_for(lambda: not sandbox.writes_in_progress, "the writes that an outage left behind")
        return report

    sandbox.faults = Faults(seed, random.choice([0, 0.1, 0.3]), passing_faults(nodes), hang_seconds=0)
    if late_seconds:
        kinds = ["late-write", "not-indexed", "parent-not-yet", "throttle"]
        sandbox.faults = Faults(seed, 0.3, kinds, ["storage.write"], hang_seconds=late_seconds, limit=6)
    if not any(map(model.storage_objects, nodes)):
        assert counts(run(dry_run=True)) == model.counts(expected)
        assert sandbox.count("storage.write") == 0

    if random.random() < 0.3:
        passing, sandbox.faults = sandbox.faults, Faults(seed, rate=0, hang_seconds=0)
        endpoint = random.choice(["storage.write"] * 4 + ["storage.read", "search", "schema", "legal", "token", None])
        sandbox.fail(endpoint, random.choice(["server-error", "hang", "throttle"]), after=random.randrange(6))
        cut_short = run()
        assert cut_short.counts["rejected"] <= model.counts(expected).get("rejected", 0)
        for outcome in ("created", "updated", "unchanged"):
            assert set(cut_short.ids.get(outcome, ())) <= sandbox.records().keys()
        sandbox.faults = passing
        expected |= {node: "unchanged" for node in written if by_name(sandbox).get(node.name) != before.get(node.name)}

    report = run()
    assert counts(report) == model.counts(expected)
    assert report.exit_code == (3 if "pending" in expected.values() else int("rejected" in expected.values()))

    stored = by_name(sandbox)
    assert stored.keys() == before.keys() | {node.name for node in written}
    for node in nodes:
        if node in written:
            assert content(stored[node.name]) == model.as_stored_after(node, stored)
        else:
            assert stored.get(node.name) == before.get(node.name)
        if expected[node] not in ("rejected", "pending"):
            assert stored[node.name]["id"] in report.ids[expected[node]]
    assert_written_once(sandbox, [stored[node.name]["id"] for node in written])
    assert_in_order(sandbox, written, stored)

    sandbox.clear_calls()
    assert counts(run()) == model.counts(expected | dict.fromkeys(written, "unchanged"))
    assert sandbox.writes == []


def prepare(sandbox, nodes):
    sandbox.acl_domain, sandbox.groups, sandbox.legal_tags = "opendes.example.com", {model.OURS}, model.TAGS
    sandbox.refuse_ids = {node.id for node in nodes if node.flaw == "policy"}
    sandbox.crash_ids = {node.id for node in nodes if node.flaw == "crash"}
    sandbox.put([{"id": model.OUTSIDE, "acl": {"viewers": [model.OURS]}, "data": {"Name": "outside"}}])
    sandbox.put(model.as_stored_before(node) for node in nodes if node.before)
    for node in nodes:
        if node.before == "deleted":
            sandbox.delete(node.id)
    sandbox.index_lag = 3600


def passing_faults(nodes):
    # A cycle cannot be split, so a 413 rightly rejects it.
    has_cycle = any(node in model.reachable(node) for node in nodes)
    return [kind for kind in KINDS if kind != "too-large" or not has_cycle]


def by_name(sandbox):
    return {record["data"]["Name"]: record for record in sandbox.records().values()}


def content(record):
    return {key: value for key, value in record.items() if key not in ADDED_BY_STORAGE}


def assert_in_order(sandbox, written, stored):
    place = {record_id: number for number, write in enumerate(sandbox.writes) for record_id in write}
    turn = {node: place[stored[node.name]["id"]] for node in written}
    first = {record_id: number for number, write in reversed([*enumerate(sandbox.writes)]) for record_id in write}
    torn = any(call.fault == "partial-write" for call in sandbox.calls)
    for node in written:
        assert all(turn.get(parent, -1) < turn[node] for parent in node.parents)
        for target in node.links:
            if not target.held and not (torn and node in model.reachable(target)):
                assert first[stored[target.name]["id"]] <= first[stored[node.name]["id"]]
