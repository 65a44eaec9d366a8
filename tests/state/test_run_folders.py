import os
import time

from osdu_ingest.common.writing import write_atomically
from osdu_ingest.state.run_folders import RunFolders


def write(path, days_ago):
    with write_atomically(path):
        pass
    os.utime(path, (moment := time.time() - days_ago * 86400, moment))
    return path


def test_every_run_id_gets_a_folder_of_its_own_inside_the_root(tmp_path):
    run_ids = ["a", "..", ".", "", "../../x", "/etc", "a/b", "a_b", "a:b", "a\0b", "\ud800", "x" * 300, "x" * 301]
    folders = [RunFolders(tmp_path).work("..", run_id) for run_id in run_ids]
    for folder in folders:
        folder.mkdir(parents=True)
    assert {folder.resolve().parents[1] for folder in folders} == {tmp_path.resolve() / "runs"}


def test_only_the_work_files_of_idle_runs_expire(tmp_path):
    folders = RunFolders(tmp_path)
    write(folders.work("dag", "idle") / "part", 4)
    kept = [
        write(tmp_path / "runs" / ".DS_Store", 4),
        write(folders.work("dag", "cleared") / "part", 4),
        write(folders.work("dag", "cleared") / "state", 1),
        write(folders.reports("dag", "idle") / "report.json", 400),
        write(folders.history / "journal" / "segment.json.gz", 400),
        write(folders.ledger("dag", "opendes") / "interval.json", 400),
    ]
    folders.expire(days=3)
    assert not folders.work("dag", "idle").exists()
    assert all(path.exists() for path in kept)


def test_expiry_looks_once_a_day(tmp_path):
    folders = RunFolders(tmp_path)
    folders.expire(days=3)
    old = write(folders.work("dag", "idle") / "part", 4)
    folders.expire(days=3)
    assert old.exists()
    write(tmp_path / "last-expiry", 1.1)
    folders.expire(days=3)
    assert not old.exists()
