"""Validation in several processes gives what one process gives, and leaves none of them behind."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness.paths import SAMPLE_SCHEMAS
from harness.public_data import REFERENCE_VALUE_VARIABLES
from osdu_ingest import LoadOptions, validate
from osdu_ingest.inputs.sources import Source
from osdu_ingest.sandbox import Faults, Sandbox
from osdu_ingest.stages.validate import workers
from osdu_ingest.testing import manifest, well, wellbore, work_product
from tests.support.builders import child_of, wells
from tests.support.datasets import dataset, fill
from tests.support.loading import counts, environment_for, load, write_json

THREE_WORKERS = """
from osdu_ingest.stages.validate import workers
workers._BYTES_WORTH_A_WORKER, workers.usable_cores = 1, lambda: 3
"""


@pytest.fixture
def use_workers(monkeypatch):
    def switch_on():
        monkeypatch.setattr(workers, "_BYTES_WORTH_A_WORKER", 1)
        monkeypatch.setattr(workers, "usable_cores", lambda: 3)

    return switch_on


@pytest.fixture
def folder(tmp_path):
    for number in range(6):
        records = [
            *wells(200, f"file{number}-"),
            well("same"),
            well("contested", Name=f"Copy {number}"),
            well(f"bad{number}", Name=number),
            well(f"odd{number}", Nmae="A", Name=None),
            well(f"alien{number}") | {"kind": "osdu:wks:master-data--Well:9.9.9"},
            wellbore(f"bore{number}", of=well(f"bad{5 - number}")),
            child_of(well(f"file{5 - number}-0"), f"child{number}"),
        ]
        write_json(tmp_path / "in" / f"{number}.json", [manifest(*records), manifest(*work_product(f"log{number}"))])
    (tmp_path / "in" / "2-broken.json").write_text("{")
    (tmp_path / "in" / "3-gone.json").symlink_to("nowhere")
    (tmp_path / "in" / "4-notes.txt").write_text("")
    return tmp_path / "in"


def without_times(report):
    return report.model_dump(exclude={"timing", "started"})


def test_workers_find_the_files_of_datasets_and_pass_over_those_files_as_sources(tmp_path, use_workers, monkeypatch):
    folder = fill(tmp_path / "in", {"0.las": b"log", "1.las": b"other log", "z.json": b"{", "unused.txt": b"note"})
    for number, name in enumerate(["z.json", "0.las", "1.las", "absent.las"]):
        write_json(folder / f"{number}.json", [dataset(f"d{number}", Name=name), *wells(20, f"file{number}-")])
    alone = validate(folder, schemas=SAMPLE_SCHEMAS, files=folder)
    use_workers()
    start, started = workers.started_worker, []
    monkeypatch.setattr(workers, "started_worker", lambda: started.append(None) or start())
    shared = validate(folder, schemas=SAMPLE_SCHEMAS, files=folder)
    assert (counts(shared), without_times(shared)) == ({"valid": 83, "rejected": 1}, without_times(alone))
    assert len(started) == 3


@pytest.mark.parametrize(
    "options", [{}, {"on_conflict": "first"}, {"on_conflict": "last"}, {"strict": True}, {"countries": ["SE"]}]
)
def test_the_report_and_the_files_are_those_of_one_process(folder, tmp_path, use_workers, options):
    named = write_json(tmp_path / "named.json", manifest(well("contested", Name="Named")))
    (gone := tmp_path / "gone.json").symlink_to("nowhere else")

    def results():
        files = {"rejected_to": tmp_path / "rejected.json", "resolved_to": tmp_path / "resolved.json"}
        sources = manifest(well("inline")), folder, named, gone
        report = validate(
            *sources, schemas=SAMPLE_SCHEMAS, partition="opendes", options=LoadOptions(**options), **files
        )
        return without_times(report), [file.read_text() for file in files.values()]

    alone = results()
    use_workers()
    assert results() == alone


def test_a_load_fetches_no_more_schemas_and_reports_one_stage(sandbox, folder, use_workers):
    predicted, fetches = load(sandbox, folder, dry_run=True), sandbox.count("schema")
    sandbox.clear_calls()
    use_workers()
    report = load(sandbox, folder)
    assert (report.ids, sandbox.count("schema")) == (predicted.ids, fetches)
    assert report.timing.services["schema"].calls == predicted.timing.services["schema"].calls
    validation, check, _ = report.timing.stages
    assert sum(step.seconds for step in validation.steps) == pytest.approx(validation.seconds, abs=0.01)
    assert validation.seconds <= check.start + 0.01


def test_the_reference_values_take_one_fetch_for_each_kind(osdu_data, use_workers):
    use_workers()
    with Sandbox(schemas=osdu_data / "osdu-schemas") as sandbox:
        report = load(sandbox, osdu_data / "reference-values", variables=REFERENCE_VALUE_VARIABLES, dry_run=True)
        assert (counts(report)["rejected"], sandbox.count("schema")) == (2962, 533)


def test_an_outage_of_schema_still_counts_every_record(sandbox, folder, use_workers):
    sandbox.fail("schema", "server-error")
    alone = load(sandbox, folder, settings={"retry_seconds": 0})
    use_workers()
    report = load(sandbox, folder, settings={"retry_seconds": 0})
    assert (report.exit_code, report.counts) == (3, alone.counts)
    assert "Schema" in report.outage


def test_progress_adds_up_over_the_workers(folder, use_workers):
    use_workers()
    seen = []
    validate(folder, schemas=SAMPLE_SCHEMAS, progress=lambda *call: seen.append(call))
    assert seen == sorted(seen)
    assert len(seen) >= 3
    assert seen[-1][1] == seen[-1][2] > 0


@pytest.mark.parametrize(
    ("megabytes", "cores", "count"),
    [([10] * 6, 8, 0), ([500], 8, 0), ([10] * 7, 8, 2), ([10] * 99, 2, 2), ([10] * 99, 64, 8), ([200] * 9, 8, 2)],
)
def test_size_cores_and_memory_decide_the_number_of_workers(monkeypatch, megabytes, cores, count):
    monkeypatch.setattr(workers, "usable_cores", lambda: cores)
    assert len(workers.shares_for_workers([Source("a", bytes, size * 2**20) for size in megabytes])) == count


def test_an_unguarded_script_and_its_daemon_can_use_workers(folder, tmp_path):
    (script := tmp_path / "script.py").write_text(f"""{THREE_WORKERS}
import multiprocessing, threading, osdu_ingest
def check():
    print(osdu_ingest.validate({str(folder)!r}, schemas={str(SAMPLE_SCHEMAS)!r}).counts, flush=True)
for runner in multiprocessing.get_context("fork").Process, threading.Thread:
    running = runner(target=check, daemon=True)
    running.start()
    running.join()
""")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == (f"{validate(folder, schemas=SAMPLE_SCHEMAS).counts}\n" * 2, "")


@pytest.fixture
def waiting_command(folder, tmp_path):
    """A run whose workers wait for a schema that does not come, and their process ids."""
    if not Path(f"/proc/self/task/{os.getpid()}/children").exists():
        pytest.skip("needs /proc to list child processes")
    (tmp_path / "tmp").mkdir()
    program = f"{THREE_WORKERS}from osdu_ingest.cli.main import main; main()"
    with (
        Sandbox(faults=Faults(rate=1, kinds=["hang"], endpoints=["schema"], hang_seconds=600)) as sandbox,
        subprocess.Popen(
            [sys.executable, "-c", program, "run", folder],
            env=environment_for(sandbox) | {"TMPDIR": str(tmp_path / "tmp")},
            stderr=subprocess.PIPE,
            text=True,
        ) as process,
    ):
        try:
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
            while not (any(call.fault for call in sandbox.calls) and len(children.read_text().split()) == 3):
                assert process.poll() is None
                time.sleep(0.01)
            yield process, list(map(int, children.read_text().split()))
        finally:
            process.kill()


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)])
def test_no_worker_outlives_the_command(waiting_command, tmp_path, number, code):
    process, _ = waiting_command
    process.send_signal(number)
    _, errors = process.communicate(timeout=60)  # the workers share this pipe, so it ends only when they all have
    assert (process.returncode, "Traceback" in errors) == (code, False)
    assert number == signal.SIGKILL or not any((tmp_path / "tmp").iterdir())


def test_a_worker_that_dies_stops_the_load_with_an_explanation(waiting_command):
    process, children = waiting_command
    os.kill(children[0], signal.SIGKILL)
    _, errors = process.communicate(timeout=60)
    assert process.returncode == 3
    assert "0.json to " in errors
    assert "was ended by signal 9, so nothing was written." in errors
