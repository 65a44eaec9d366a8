"""Every later release must open a history of format 1 whole. Never write the files in `format_1` again.

They are the journal and the platform's records after these runs:

1. A load named `weekly` created the wells a, b and c, and a work product whose name had a typo.
2. It updated a, and corrected the typo in place.
3. It pruned c.
4. A load without a name changed b and created d.
5. An undo took that back.
6. Two intervals of a landing DAG stored the well `landed`, with the names 1 and 2.
"""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from osdu_ingest import read_history, undo
from osdu_ingest.common.json_text import encode
from osdu_ingest.common.locations import locate
from osdu_ingest.history.history import History, history_root
from osdu_ingest.landing.standing import stored_later
from osdu_ingest.platform.services import Platform
from osdu_ingest.sandbox import Sandbox
from osdu_ingest.state.meter import Meter
from osdu_ingest.testing import manifest, well, work_product
from tests.support.builders import edit, well_id
from tests.support.loading import counts, load, settings_for, write_json

KEPT = Path(__file__).parent / "format_1"
SOURCE = "memory://deliveries/weekly.json"  # a correction needs the same place, on whichever machine this runs


@pytest.fixture
def sandbox(tmp_path):
    with closing(sqlite3.connect(tmp_path / "sandbox.db")) as database:
        database.executescript((KEPT / "sandbox.sql").read_text())
    with Sandbox(database=tmp_path / "sandbox.db") as sandbox:
        shutil.copytree(KEPT / "journal", History(history_root(), settings_for(sandbox)).journal.folder)
        yield sandbox


def weekly(sandbox, *wells, product="Gamma", **options):
    write_json(locate(SOURCE), manifest(*wells, *work_product("log")[:1], *renamed(product)))
    return load(sandbox, SOURCE, name="weekly", **options)


def renamed(name):
    return [each | {"data": each["data"] | {"Name": name}} for each in work_product("log")[1:]]


def runs(sandbox):
    return read_history(settings=settings_for(sandbox)).runs


def test_its_runs_and_writes_are_told(sandbox):
    past = runs(sandbox)
    assert [(run.status, {name: count for name, count in run.counts.items() if count}) for run in past] == [
        ("complete", {"created": 6}),
        ("complete", {"updated": 3, "unchanged": 3}),
        ("complete", {"unchanged": 5}),
        ("complete", {"created": 1, "updated": 1}),
        ("complete", {"deleted": 1, "restored": 1}),
        ("complete", {"created": 1}),
        ("complete", {"updated": 1}),
    ]
    assert (past[4].undoes, past[0].user, past[0].inputs[0].name) == (past[3].id, "ada", SOURCE)
    created, updated = read_history(well_id("a"), settings=settings_for(sandbox)).writes
    assert (created.action, updated.action, updated.state) == ("create", "update", "confirmed")
    assert (updated.place, updated.version_before) == (f"{SOURCE}#/MasterData/0", created.version)
    assert [(each.path, each.old, each.new) for each in updated.changes] == [("/data/Name", '"1"', '"2"')]


def test_each_field_of_its_files_is_read(sandbox):
    journal = History(history_root(), settings_for(sandbox)).journal
    assert len(journal.names()) == len(list((KEPT / "journal").iterdir()))
    for name in journal.names():
        written = json.loads(gzip.decompress((journal.folder / name).read_bytes()))
        assert is_within(written, json.loads(encode(journal.read(name))))


def is_within(old, new):
    """A later release may add fields."""
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) <= len(new) and all(map(is_within, old, new))
    return old == new


def test_the_same_source_again_keeps_its_corrected_ids_and_a_colleagues_edit(sandbox):
    edit(sandbox, well_id("b"), Name="theirs")
    report = weekly(sandbox, well("a", Name="2"), well("b", Name="1"))
    assert (counts(report), report.withdrawn, sandbox.writes) == ({"unchanged": 4, "superseded": 1}, [], [])


def test_the_next_week_corrects_and_prunes(sandbox):
    report = weekly(sandbox, well("a", Name="3"), product="Gamma ray", prune=True, max_prune=100)
    assert (counts(report), report.pruned) == ({"updated": 3, "unchanged": 1}, [well_id("b")])


def test_its_runs_can_be_undone(sandbox):
    past, seen = runs(sandbox), []
    for number in 7, 6, 3, 2, 1:
        assert undo(past[number - 1].id, settings=settings_for(sandbox)).exit_code == 0
        seen.append(sorted(each["data"].get("Name", "-") for each in sandbox.records().values()))
    assert seen == [
        ["-", "1", "1", "2", "Gamma", "Gamma"],
        ["-", "1", "2", "Gamma", "Gamma"],
        ["-", "1", "1", "2", "Gamma", "Gamma"],
        ["-", "1", "1", "1", "Gama", "Gama"],
        [],
    ]


@pytest.mark.parametrize(("end", "later"), [("20260303", {well_id("landed")}), ("20260304", set())])
def test_its_intervals_keep_their_claims(sandbox, end, later):
    settings, ranks = settings_for(sandbox), {well_id("landed"): f"{end}T000000.000000Z"}
    with History(history_root(), settings) as history, Platform(settings, Meter()) as platform:
        assert stored_later(history, platform.storage, "test_dag", ranks, {}) == later
