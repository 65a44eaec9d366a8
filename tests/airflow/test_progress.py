"""The notes in which a task tells the tab how far it has come."""

import time

import pytest

from harness.deployment import wait_for
from osdu_ingest.airflow.progress import Progress, ProgressNotes, read_progress
from osdu_ingest.common.locations import locate


@pytest.fixture(params=["disk", "object store"])
def file(request, tmp_path):
    return tmp_path / "progress.json" if request.param == "disk" else locate(f"memory://{tmp_path.name}/progress.json")


def test_the_latest_progress_is_noted_and_a_later_attempt_does_not_inherit_it(file):
    started, notes = time.time(), ProgressNotes(lambda: file, every_seconds=0.01)
    notes("Saving", 1, 9)
    notes("Saving", 5, 9)
    with notes.kept():
        noted = wait_for(lambda: read_progress(file, started), "the note")
    assert (noted.activity, noted.done, noted.total) == ("Saving", 5, 9)
    assert read_progress(file, noted.noted + 1) is None


def test_a_store_that_refuses_the_note_costs_one_warning(tmp_path, caplog):
    (tmp_path / "file").touch()
    attempts = []
    notes = ProgressNotes(lambda: attempts.append(1) or tmp_path / "file" / "progress.json", every_seconds=0.01)
    notes("Saving", 1, 9)
    with notes.kept():
        wait_for(lambda: len(attempts) > 2, "more attempts")
    assert caplog.text.count("cannot show this task's progress") == 1


@pytest.mark.parametrize(
    ("position", "words"),
    [
        (("Saving", 1500, 20000), "Saving: 1,500 of 20,000 records"),
        (("Uploading", 2 * 10**6, 10**9), "Uploading: 2.0 MB of 1.0 GB"),
        (("Validating (KB)", 1500, 64000), "Validating: 1.5 MB of 64.0 MB"),
        (("Searching (batches)", 1, 4), "Searching: 1 of 4 batches"),
        (("", 0, 0), ""),
    ],
)
def test_progress_is_worded_with_its_unit(position, words):
    assert Progress(0, *position).amount == words
