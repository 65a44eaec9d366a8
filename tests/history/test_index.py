"""Whatever happens to the journal and the saved index, a query finds what it would in an index made afresh.

OSDU_TEST_SCHEDULES sets how many random schedules are tried.
"""

import json
import os
from contextlib import ExitStack
from itertools import count
from random import Random

import pytest
from msgspec import Raw

from osdu_ingest.common.locations import locate
from osdu_ingest.history import index
from osdu_ingest.history.claims import Claim
from osdu_ingest.history.history import History
from osdu_ingest.history.journal import Event, RunEnd
from osdu_ingest.history.keys import KeyedManifest, KeyedRecord
from osdu_ingest.history.names import Membership
from osdu_ingest.history.recorder import Recorder, RunIdentity
from osdu_ingest.settings import PlatformSettings
from osdu_ingest.testing import well
from tests.support.loading import load, settings_for

SCHEDULES = int(os.environ.get("OSDU_TEST_SCHEDULES", "20"))
IDS = ["a", "b", 'c"\\', "é%2F"]


@pytest.fixture(autouse=True)
def every_run_is_large(monkeypatch):
    monkeypatch.setattr(index, "_EVENTS_WORTH_SAVING", 1)


def tables(history):
    names = history.query("SELECT name FROM sqlite_master WHERE type = 'table'")
    return {name: history.query(f"SELECT * FROM {name}") for (name,) in names}


def assert_as_if_made_afresh(root, settings):
    with History(root, settings) as history, History(root, settings) as afresh:
        afresh.saved_index = root / "nothing" / "index.zip"
        assert tables(history) == tables(afresh)
    afresh.saved_index.unlink(missing_ok=True)


class Run:
    """A run that makes random segments. It may be slow to write one, so that another run's later one appears first."""

    def __init__(self, history, random, numbers):
        self.history, self.random, self.numbers, self.unwritten = history, random, numbers, None
        self.recorder = Recorder(history, RunIdentity(f"run-{next(numbers)}"))

    def step(self):
        if self.unwritten is None:
            self.note_results()
            self.unwritten = self.recorder.segment(self.events(), **self.parts())
            if self.random.random() < 0.3:
                return
        self.history.journal.write(self.unwritten)
        self.recorder.written()
        self.unwritten = None

    def some_ids(self):
        return self.random.sample(IDS, self.random.randint(0, 3))

    def events(self):
        ids = [each for each in self.some_ids() if each not in self.recorder.open_events]
        return [Event(id=each, source=Raw(b'{"n": %d}' % next(self.numbers))) for each in ids]

    def note_results(self):
        recorder = self.recorder
        for each in self.some_ids():
            if each not in recorder.open_events:
                for note in self.history.latest([each]).get(each, ())[-1:]:
                    recorder.confirm(each, note.order, next(self.numbers))
            elif self.random.random() < 0.4:
                recorder.suspect([each])
            else:
                recorder.end(self.random.choice(["done", "refused"]), {each: next(self.numbers)})

    def parts(self):
        basis, value = self.random.choice(["intended", "confirmed", "ledger"]), str(next(self.numbers))
        parts = {
            "membership": Membership(name="weekly", joined=self.some_ids(), left=self.some_ids()),
            "claim": Claim(scope="dag", basis=basis, ids={self.random.choice("12"): self.some_ids()}),
            "keyed": [KeyedManifest(name="m", source=value, records=[KeyedRecord("a", "key", value, value)])],
            "end": RunEnd(ended=0.0, status=value, counts={}),
        }
        return {name: part for name, part in parts.items() if self.random.random() < 0.2}


@pytest.mark.parametrize("seed", range(SCHEDULES))
def test_runs_side_by_side_kills_and_moved_files_leave_it_true(tmp_path, seed):
    random, numbers = Random(seed), count()
    root = tmp_path if seed % 2 else locate(f"memory://{tmp_path.name}/history")
    settings = PlatformSettings(url="https://osdu.example", partition="opendes", auth={"token": "unused"})
    runs, set_aside, most_at_once = [], [], random.choice([1, 2, 3])
    with ExitStack() as stack:
        for _ in range(60):
            chance = random.random()
            if not runs or (chance < 0.15 and len(runs) < most_at_once):
                runs.append(Run(stack.enter_context(History(root, settings)), random, numbers))
                journal = runs[-1].history.journal
            elif chance < 0.8:
                random.choice(runs).step()
            elif chance < 0.93:
                ending = random.choice([None, None, KeyboardInterrupt])
                runs.pop(random.randrange(len(runs))).history.__exit__(ending)
                assert_as_if_made_afresh(root, settings)
            elif set_aside:
                path, content = set_aside.pop()
                path.write_bytes(content)
            elif names := journal.names():
                path = journal.folder / random.choice(names)
                set_aside.append((path, path.read_bytes()))
                path.unlink()
    assert_as_if_made_afresh(root, settings)


def test_the_text_around_a_record_plays_no_part(sandbox, tmp_path):
    text = json.dumps(well("a"))
    (tmp_path / "a.json").write_text(f"\n {text}\n")
    (tmp_path / "b.jsonl").write_text(f" {text.replace(':a', ':b')} \r\n")
    assert load(sandbox, tmp_path / "a.json", tmp_path / "b.jsonl").counts["created"] == 2
    assert_as_if_made_afresh(locate(os.environ["OSDU_HISTORY"]), settings_for(sandbox))
