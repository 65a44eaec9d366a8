"""Files reach the platform whole and once, whatever happens on the way."""

import random
import subprocess
import time

import pytest

from harness.paths import COMMAND
from osdu_ingest import undo
from osdu_ingest.platform.uploads import Uploads
from osdu_ingest.records.files import DataFile, Upload
from osdu_ingest.sandbox import Faults, Sandbox
from osdu_ingest.stages.save.splitting import in_turns
from osdu_ingest.stages.upload.parcels import Parcel, worth_sending_ahead
from osdu_ingest.testing import manifest, record, reference, work_product
from tests.support.builders import edit
from tests.support.datasets import dataset, dataset_id, fill, load_with
from tests.support.faults import client_of
from tests.support.loading import cli, codes, counts, environment_for, load, settings_for, write_json

A, A_ID = dataset("a", Name="a.las"), dataset_id("a")


def delivery(tmp_path, count, size=2000):
    """Datasets, each with a log that refers to it."""
    contents = {f"{number}.las": random.Random(number).randbytes(size) for number in range(count)}
    datasets = [dataset(name, Name=name) for name in contents]
    logs = [
        record("work-product-component--WellLog", name, {"Name": name, "Datasets": [reference(each)]})
        for name, each in zip(contents, datasets, strict=True)
    ]
    return fill(tmp_path / "files", contents), write_json(tmp_path / "logs.json", logs + datasets), contents


def downloads(sandbox, contents):
    return {name: sandbox.file(dataset_id(name)) for name in contents}


def test_the_second_load_sends_nothing_even_from_another_machine(sandbox, tmp_path):
    files, source, contents = delivery(tmp_path, 70)
    assert counts(load_with(sandbox, files, source)) == {"created": 140}
    assert downloads(sandbox, contents) == contents
    assert sandbox.uploaded_bytes == 70 * 2000
    for history in None, tmp_path / "elsewhere", False:
        assert counts(load_with(sandbox, files, source, history=history)) == {"unchanged": 140}
    assert (sandbox.uploaded_bytes, sandbox.version_count) == (70 * 2000, 140)


@pytest.mark.parametrize("seed", range(3))
def test_every_file_arrives_when_a_fifth_of_the_calls_fail(tmp_path, seed):
    files, source, contents = delivery(tmp_path, 60)
    with Sandbox(faults=Faults(seed, rate=0.2)) as sandbox:
        settings = {"auth": client_of(sandbox), "retry_seconds": 60}
        assert load_with(sandbox, files, source, settings=settings).status == "complete"
        assert downloads(sandbox, contents) == contents


def test_a_kill_halfway_costs_little_more_than_the_files_in_flight(tmp_path):
    count, size, slots = 1200, 1000, 2
    files, source, contents = delivery(tmp_path, count, size)
    arguments = ["run", str(source), "--files", str(files), "--concurrency", str(slots)]
    with Sandbox() as sandbox:
        with subprocess.Popen([COMMAND, *arguments], env=environment_for(sandbox)) as process:
            while sandbox.uploaded_bytes < count * size / 2 and process.poll() is None:
                time.sleep(0.005)
            process.kill()
        assert process.returncode < 0
        assert cli(sandbox, *arguments).returncode == 0
        assert downloads(sandbox, contents) == contents
        in_flight = 32 + 20 * slots  # being sent, and being registered
        assert sandbox.uploaded_bytes <= (1.05 * count + in_flight) * size


def test_nothing_is_sent_for_a_record_that_fails_a_check(sandbox, tmp_path):
    report = load_with(sandbox, fill(tmp_path / "files", {"a.las": b"a"}), A | {"acl": {}})
    assert (codes(report), sandbox.uploaded_bytes) == ({"a": ["invalid-acl"] * 2}, 0)


def test_a_file_that_changes_after_validation_costs_its_dataset_and_what_needs_it(sandbox, tmp_path):
    files, source, _ = delivery(tmp_path, 3)

    def change(activity, *_):
        if activity.startswith("Validating"):
            (files / "1.las").write_bytes(bytes(2000))

    report = load_with(sandbox, files, source, progress=change)
    assert sorted(each.findings[0].code for each in report.rejected) == ["rejected-reference", "upload-failed"]
    assert counts(report) == {"created": 4, "rejected": 2}
    assert counts(load_with(sandbox, files, source)) == {"created": 2, "unchanged": 4}
    assert sandbox.file(dataset_id("1.las")) == bytes(2000)


def test_a_registration_that_names_no_record_is_narrowed_down(sandbox, tmp_path, monkeypatch):
    files, source, _ = delivery(tmp_path, 30)
    send = Uploads.send

    def lose_one(self, kind, upload, *others):
        return "/lost/in-staging" if upload.files[0].name == "7.las" else send(self, kind, upload, *others)

    monkeypatch.setattr(Uploads, "send", lose_one)
    report = load_with(sandbox, files, source)
    assert counts(report) == {"created": 58, "rejected": 2}
    assert {each.id.rpartition(":")[2] for each in report.rejected} == {"7.las"}


@pytest.mark.parametrize("history", [None, False])
def test_a_new_description_keeps_the_file_after_staging_was_cleared(sandbox, tmp_path, history):
    files = fill(tmp_path / "files", {"a.las": b"a"})
    load_with(sandbox, files, A, history=history)
    sandbox.clear_staging()
    assert counts(load_with(sandbox, files, A | {"tags": {"qc": "done"}}, history=history)) == {"updated": 1}
    assert (sandbox.file(A_ID), sandbox.uploaded_bytes) == (b"a", 1)


def test_new_bytes_keep_a_colleagues_edit_and_undo_brings_the_old_ones_back(sandbox, tmp_path):
    load_with(sandbox, fill(tmp_path / "files", {"a.las": b"old"}), A)
    edit(sandbox, A_ID, Name="Checked")
    report = load_with(sandbox, fill(tmp_path / "files", {"a.las": b"new"}), A)
    assert (sandbox.file(A_ID), sandbox.records()[A_ID]["data"]["Name"]) == (b"new", "Checked")
    assert counts(undo(report.run, settings=settings_for(sandbox))) == {"restored": 1}
    assert sandbox.file(A_ID) == b"old"


def test_a_file_that_a_colleague_replaced_stays_unless_ours_is_to_win(sandbox, tmp_path):
    ours = fill(tmp_path / "ours", {"a.las": b"ours"})
    load_with(sandbox, ours, A)
    load_with(sandbox, fill(tmp_path / "theirs", {"a.las": b"theirs"}), A, history=False)
    assert counts(load_with(sandbox, ours, A)) == {"superseded": 1}
    assert codes(load_with(sandbox, fill(ours, {"a.las": b"newer"}), A)) == {"a": ["changed-on-platform"]}
    assert (sandbox.file(A_ID), sandbox.uploaded_bytes) == (b"theirs", 10)
    load_with(sandbox, ours, A, on_drift="overwrite")
    assert sandbox.file(A_ID) == b"newer"


def test_a_record_that_was_stored_without_its_file_gets_it(sandbox, tmp_path):
    checksum = "0cc175b9c0f1b6a831c399e269772661"
    described = dataset("a", FileSource="s3://b/a.las", FileSize="1", Checksum=checksum, ChecksumAlgorithm="MD5")
    load(sandbox, described)
    assert counts(load_with(sandbox, fill(tmp_path / "files", {"a.las": b"a"}), described)) == {"updated": 1}
    assert sandbox.file(A_ID) == b"a"


def test_an_uploaded_dataset_can_be_pruned(sandbox, tmp_path):
    files, other = fill(tmp_path / "files", {"a.las": b"a", "b.las": b"b"}), dataset("b", Name="b.las")
    load_with(sandbox, files, [A, other], name="logs")
    assert load_with(sandbox, files, other, name="logs", prune=True, max_prune=100).pruned == [A_ID]


def test_new_bytes_correct_a_work_product_but_another_delivery_is_another(sandbox, tmp_path):
    first, second = (write_json(tmp_path / name, manifest(*work_product("gr"))) for name in ("1.json", "2.json"))
    load_with(sandbox, fill(tmp_path / "files", {"gr.las": b"1"}), first)
    ids = set(sandbox.records())
    report = load_with(sandbox, fill(tmp_path / "files", {"gr.las": b"corrected"}), first)
    assert (counts(report), set(sandbox.records())) == ({"updated": 1, "unchanged": 2}, ids)
    assert sandbox.file(report.ids["updated"][0]) == b"corrected"
    assert counts(load_with(sandbox, fill(tmp_path / "files", {"gr.las": b"2"}), second)) == {"created": 3}


def test_each_service_gets_its_turn_after_what_its_records_need():
    needs, registered = {1: [0], 2: [1], 4: [2]}, {1, 4, 5}
    assert in_turns(list(range(6)), needs, registered.__contains__) == [[0, 3], [1, 5], [2], [4]]


def test_many_small_files_are_left_for_saving_to_send():
    def parcel(size):
        return Parcel("id", "kind", Upload((DataFile("a", "a", size, "0", "md5"),)))

    small, large = parcel(1000), parcel(2**20)
    assert worth_sending_ahead([small] * 1000 + [large]) == [small] * 1000 + [large]
    assert worth_sending_ahead([small] * 1001 + [large]) == [large]
