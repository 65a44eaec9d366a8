"""Weeks of source edits, colleagues' edits and deletes, kills, pruning and undo, against a model.

OSDU_TEST_SCHEDULES sets how many. Every value is used once, so whose value a field holds is never in doubt.
"""

import os
from collections import Counter
from itertools import count
from random import Random

import pytest

from osdu_ingest import undo
from osdu_ingest.errors import HistoryError
from osdu_ingest.history.journal import Journal
from osdu_ingest.sandbox import Faults
from osdu_ingest.testing import well
from tests.support.builders import well_id
from tests.support.loading import load, settings_for

pytestmark = pytest.mark.usefixtures("instant_waits")

SCHEDULES = int(os.environ.get("OSDU_TEST_SCHEDULES", "40"))
KEYS, FIELDS = "abcdefgh", "XYZ"


class World:
    """It knows the rules, and nothing of the package. A record is its data."""

    def __init__(self, sandbox, random):
        self.sandbox, self.random, self.values = sandbox, random, count()
        self.source, self.last_loaded = {}, {}
        self.deleted_by_others, self.touched_by_others, self.created = set(), set(), set()
        self.runs = []  # each run's id, the platform before and after it, and `last_loaded` before it
        sandbox.put(well(key, X=next(self.values)) for key in random.sample(KEYS, 2))

    def platform(self):
        return {record_id.rpartition(":")[2]: each["data"] for record_id, each in self.sandbox.records().items()}

    def edit_source(self):
        for key in self.random.sample(KEYS, self.random.randint(1, 5)):
            data, field = dict(self.source.get(key, {"Name": "Well"})), self.random.choice(FIELDS)
            self.source[key] = data | {field: next(self.values)}
            if self.random.random() < 0.2:
                del self.source[key][field]
        if len(self.source) > 1 and self.random.random() < 0.3:
            del self.source[self.random.choice(sorted(self.source))]

    def colleague(self):
        for key, data in self.platform().items():
            if key in self.last_loaded and self.random.random() < 0.25:
                self.touched_by_others.add(key)
                if self.random.random() < 0.2:
                    self.sandbox.delete(well_id(key))
                    self.deleted_by_others.add(key)
                else:
                    self.sandbox.put([well(key, **data | {self.random.choice(FIELDS): -next(self.values) - 1})])

    def predict(self, key, stored):
        """The outcome, and what the platform then holds."""
        source, base = self.source[key], self.last_loaded.get(key)
        if stored is None:
            return ("rejected", None) if key in self.deleted_by_others else ("created", source)
        if stored == source:
            return "unchanged", stored
        theirs = [f for f in FIELDS if base and stored.get(f) not in (base.get(f), source.get(f))]
        if any(source.get(field) != base.get(field) for field in theirs):
            return "rejected", stored
        merged = {
            field: value for field, value in (source | {f: stored.get(f) for f in theirs}).items() if value is not None
        }
        return "superseded" if merged == stored else "updated", merged

    def load(self, monkeypatch, killed, prune):
        before, bases = self.platform(), dict(self.last_loaded)
        predicted = {key: self.predict(key, before.get(key)) for key in self.source}
        records = [well(key, **data) for key, data in self.source.items()]
        settings = {"batch_size": self.random.choice([1, 3, 500]), "concurrency": 1 if killed else 4}
        with monkeypatch.context() as patch:
            if killed:
                stop_the_journal_after(self.random.randrange(3), patch)
            report = load(self.sandbox, records, settings=settings, name="weekly", prune=prune, max_prune=100)
        after = self.platform()
        for key, (outcome, content) in predicted.items():
            assert after.get(key) == content or (report.outage and after.get(key) == before.get(key)), key
            if outcome != "rejected" and after.get(key) == content:
                self.last_loaded[key] = self.source[key]
                self.created |= {key} if outcome == "created" else set()
        if not report.outage:
            assert +Counter(report.counts) == Counter(outcome for outcome, _ in predicted.values())
        for key in before.keys() - self.source.keys():
            if key not in after:
                assert (prune, key in self.created, before[key]) == (True, True, self.last_loaded.pop(key))
                assert report.outage or well_id(key) in report.pruned
            else:
                assert after[key] == before[key]
        if after != before:
            self.runs.append((report.run, before, after, bases))
        return report

    def undo_latest(self):
        run, before, after, bases = self.runs.pop()
        now, report = self.platform(), undo(run, settings=settings_for(self.sandbox, retry_seconds=120))
        undone, skipped = self.platform(), {each.id for each in report.rejected}
        for key in KEYS:
            if before.get(key) == after.get(key):
                assert undone.get(key) == now.get(key)
            elif now.get(key) == after.get(key):
                assert undone.get(key) == before.get(key)
                self.last_loaded.pop(key, None)
                self.last_loaded |= {key: bases.get(key, before[key])} if key in before else {}
            else:
                assert undone.get(key) == now.get(key)
                assert well_id(key) in skipped or now.get(key) == before.get(key)


def stop_the_journal_after(segments, monkeypatch):
    """What a kill leaves behind: the writes that were announced, and nothing of how they ended."""
    write, written = Journal.write, count()

    def until_killed(self, segment):
        if next(written) >= segments:
            raise HistoryError("killed")
        write(self, segment)

    monkeypatch.setattr(Journal, "write", until_killed)


@pytest.mark.parametrize("seed", range(SCHEDULES))
def test_no_edit_is_lost_and_undoing_every_run_restores_the_platform(sandbox, monkeypatch, seed):
    world = World(sandbox, random := Random(seed))
    original, has_colleagues = world.platform(), random.random() < 0.7
    sandbox.faults = Faults(seed, random.choice([0, 0, 0.15]), ["throttle", "lost-reply", "hang"], hang_seconds=0)
    for _ in range(random.randint(2, 6)):
        world.edit_source()
        prune = random.random() < 0.4
        if random.random() < 0.25:
            world.load(monkeypatch, killed=True, prune=prune)
            if random.random() < 0.3 and world.runs:
                world.undo_latest()
        assert not world.load(monkeypatch, killed=False, prune=prune).outage
        if has_colleagues:
            world.colleague()
        if world.runs and random.random() < 0.2:
            world.undo_latest()
    while world.runs:
        world.undo_latest()
    untouched = set(KEYS) - world.touched_by_others
    assert {key: world.platform().get(key) for key in untouched} == {key: original.get(key) for key in untouched}
