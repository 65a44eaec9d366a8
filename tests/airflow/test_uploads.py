"""The landing DAG with `upload_files`."""

import time
from functools import partial

import pytest
from airflow.providers.common.compat.sdk import AirflowException, AirflowFailException, AirflowSkipException

from osdu_ingest.airflow import operators
from osdu_ingest.airflow.dags import landing_dag
from osdu_ingest.platform.uploads import UPLOADS_AT_ONCE
from osdu_ingest.sandbox.schema import SchemaService
from osdu_ingest.stages.save.sender import Sender
from osdu_ingest.stages.upload.notes import Notes
from osdu_ingest.testing import record, well, work_product
from tests.airflow.chains import finish, report_of, validate_interval
from tests.airflow.deliveries import DAY_1, DAY_2, put
from tests.airflow.payloads import CHECK, FINISH, PLAN, SAVE, VALIDATE, without_run
from tests.support.datasets import fill
from tests.support.loading import counts

PLAN_UPLOADS, UPLOAD = "plan_uploads_task", "upload_files_task"


class Killed(BaseException):
    pass


def dataset_id(key):
    return f"opendes:dataset--File.Generic:{key}"


def dataset(key, **top_level):
    properties = {"FileSourceInfo": {"FileSource": "", "Name": f"{key}.las"}}
    return record("dataset--File.Generic", key, {"DatasetProperties": properties}, **top_level)


def deliver(folder, **contents):
    put(folder / "manifest.json", *map(dataset, contents))
    for key, content in contents.items():
        (folder / f"{key}.las").write_bytes(content)


class Tasks:
    """Runs the tasks of one run, each on request."""

    def __init__(self, run_operator):
        self._run = run_operator

    def plan(self, day=DAY_1, conf=None, days=1, **arguments):
        validate_interval(self._run, day, conf, days, upload_files=True)
        self._run(operators.OsduCheckSharesOperator(task_id=CHECK))
        self.shares = self._run(operators.OsduPlanUploadsOperator(task_id=PLAN_UPLOADS, **arguments))["return_value"]
        return self.shares

    def upload(self, index=0):
        task = operators.OsduUploadOperator(task_id=UPLOAD, share=self.shares[index])
        return self._run(task, map_index=index)["uploaded"]["datasets"]

    def save(self):
        return self._run(operators.OsduSaveUploadedOperator(task_id=SAVE))

    def report(self):
        return report_of(self._run(finish()))

    def all(self, *plan_arguments, **keywords):
        self.plan(*plan_arguments, **keywords)
        self.upload()
        self.save()
        return self.report()


@pytest.fixture
def tasks(run_operator, root):
    return Tasks(run_operator)


def test_the_option_adds_two_tasks_between_checking_and_saving():
    def order(dag):
        return [task.task_id for task in dag.topological_sort()]

    assert order(landing_dag()) == [PLAN, VALIDATE, CHECK, SAVE, FINISH]
    assert order(landing_dag(upload_files=True)) == [PLAN, VALIDATE, CHECK, PLAN_UPLOADS, UPLOAD, SAVE, FINISH]


def test_each_file_is_sent_once_by_the_share_that_its_size_gives_it(tasks, root, sandbox):
    contents = {"large": b"L" * 3_000_000, "a": b"aa", "b": b"bbb"}
    deliver(root / DAY_1, **contents)
    assert [share["bytes"] for share in tasks.plan(max_shares=2, bytes_per_share=1)] == [3_000_000, 5]
    assert (tasks.upload(0), tasks.upload(1), sandbox.writes) == (1, 2, [])
    tasks.save()
    assert {key: sandbox.file(dataset_id(key)) for key in contents} == contents
    assert sandbox.uploaded_bytes == 3_000_005
    timing = tasks.report().timing
    assert [stage.name for stage in timing.stages] == ["validate", "check references", "upload", "save"]
    assert timing.services["dataset"].operations["location"] == 3


def test_nothing_is_sent_in_a_dry_run_or_a_second_time(tasks, root, sandbox):
    deliver(root / DAY_1, a=b"a")
    assert (counts(tasks.all(conf={"dry_run": True})), sandbox.count("location")) == ({"created": 1}, 0)
    tasks.all()
    assert (tasks.upload(), counts(tasks.all()), sandbox.count("location")) == (0, {"unchanged": 1}, 1)


def test_nothing_is_sent_for_a_rejected_dataset(tasks, root, sandbox):
    deliver(root / DAY_1, a=b"a", b=b"b")
    orphan = dataset("b", ancestry={"parents": [f"{dataset_id('absent')}:1"]})
    put(root / DAY_1 / "manifest.json", dataset("a"), orphan)
    report = tasks.all(conf={"allow_rejections": True})
    assert (counts(report), sandbox.count("location")) == ({"created": 1, "rejected": 1}, 1)


def test_nothing_is_sent_for_what_a_later_interval_stored(tasks, root, sandbox):
    deliver(root / DAY_1, a=b"first")
    deliver(root / DAY_2, a=b"second")
    tasks.all(DAY_2)
    assert (counts(tasks.all(DAY_1)), sandbox.count("location")) == ({"superseded": 1}, 1)
    assert sandbox.file(dataset_id("a")) == b"second"


@pytest.mark.parametrize("conf", [{}, {"files": [f"{DAY_1}/manifests/x.json"]}])
def test_files_are_looked_for_in_the_dated_folder_alone(tasks, root, sandbox, conf):
    put(root / DAY_1 / "manifests" / "x.json", dataset("a"), dataset("b"))
    (root / DAY_1 / "a.las").write_bytes(b"own")
    deliver(root / DAY_2, a=b"other", b=b"other")
    assert counts(tasks.all(conf=conf | {"allow_rejections": True})) == {"created": 1, "rejected": 1}
    assert sandbox.file(dataset_id("a")) == b"own"


def test_a_longer_interval_has_the_files_of_all_its_days(tasks, root, sandbox):
    deliver(root / DAY_1, a=b"a")
    deliver(root / DAY_2, b=b"b")
    assert counts(tasks.all(days=2)) == {"created": 2}


def test_a_retry_skips_what_arrived_before_an_outage(tasks, root, sandbox):
    deliver(root / DAY_1, a=b"a", b=b"b", c=b"c")
    tasks.plan()
    sandbox.fail("location", "throttle", after=2)
    with pytest.raises(AirflowException):
        tasks.upload()
    sandbox.recover()
    assert (tasks.upload(), sandbox.uploaded_bytes) == (1, 3)


def test_a_kill_costs_a_twentieth_of_the_bytes_besides_those_in_flight(tasks, root, sandbox, monkeypatch):
    deliver(root / DAY_1, **{f"f{number}": b"x" for number in range(300)})
    tasks.plan()
    add = Notes.add

    def die_halfway(notes, some):
        if sandbox.uploaded_bytes >= 150:
            raise Killed
        add(notes, some)

    with monkeypatch.context() as patch:
        patch.setattr(Notes, "add", die_halfway)
        with pytest.raises(Killed):
            tasks.upload()
    tasks.upload()
    assert 300 < sandbox.uploaded_bytes <= 300 * 1.05 + UPLOADS_AT_ONCE


def test_old_notes_are_ignored(tasks, root, sandbox, monkeypatch):
    deliver(root / DAY_1, a=b"a")
    tasks.plan()
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", partial(float, time.time() - 12.1 * 3600))
        tasks.upload()
    sandbox.clear_staging()
    tasks.save()
    assert sandbox.file(dataset_id("a")) == b"a"


def test_the_note_of_a_file_that_has_changed_is_ignored(tasks, root, sandbox):
    deliver(root / DAY_1, a=b"old", b=b"b")
    tasks.plan()
    tasks.upload()
    deliver(root / DAY_1, a=b"new", b=b"b")
    tasks.all()
    assert (sandbox.file(dataset_id("a")), sandbox.count("location")) == (b"new", 3)


def test_a_note_outlasts_an_outage_of_saving_but_not_a_rejection(tasks, root, sandbox):
    deliver(root / DAY_1, a=b"a")
    tasks.plan()
    tasks.upload()
    sandbox.fail("register", "throttle")
    with pytest.raises(AirflowException):
        tasks.save()
    sandbox.recover()
    sandbox.refuse_ids = {dataset_id("a")}
    with pytest.raises(AirflowFailException, match=r"^1 of \d+ records? rejected"):
        tasks.save()
    sandbox.refuse_ids = set()
    assert sandbox.count("location") == 1
    tasks.save()
    assert (sandbox.file(dataset_id("a")), sandbox.count("location")) == (b"a", 2)


def test_a_collection_that_a_killed_save_has_moved_out_of_staging_is_sent_again(tasks, root, sandbox, monkeypatch):
    cube = record("dataset--FileCollection.Generic", "c", {"DatasetProperties": {"FileCollectionPath": "s3://b/cube/"}})
    monkeypatch.setattr(SchemaService, "_fetch", lambda *_: {"type": "object"})  # the sample kinds have no collection
    put(root / DAY_1 / "manifest.json", cube)
    fill(root / DAY_1, {"cube/1.segy": b"1"})
    tasks.plan()
    tasks.upload()

    def die(*_):
        raise Killed

    sandbox.crash_ids = {cube["id"]}
    with monkeypatch.context() as patch:
        patch.setattr(Sender, "_note_failure", die)
        with pytest.raises(Killed):
            tasks.save()
    sandbox.crash_ids = set()
    tasks.save()
    assert (sandbox.files(cube["id"]), sandbox.count("location")) == ({"1.segy": b"1"}, 2)


def test_a_file_that_fails_is_left_for_the_save_task_to_report(tasks, root, sandbox):
    deliver(root / DAY_1, a=b"a", b=b"b")
    tasks.plan(conf={"allow_rejections": True})
    (root / DAY_1 / "b.las").write_bytes(b"changed")
    assert tasks.upload() == 1
    (skipped,) = tasks.save()["skipped_ids"]
    assert (skipped["id"], "b.las" in skipped["reason"]) == (dataset_id("b"), True)


@pytest.mark.parametrize(("state", "ending"), [("skipped", AirflowSkipException), ("failed", AirflowFailException)])
def test_saving_needs_the_check(tasks, run_operator, state, ending):
    run_operator.set_state(CHECK, state)
    with pytest.raises(ending):
        tasks.save()


def test_a_scheduler_fans_uploads_out_and_either_task_can_be_cleared_alone(airflow, platform):
    folder = airflow.home / "landing" / "logs"
    for name in "up-a", "up-b":
        put(folder / f"{name}.json", *work_product(name))
        (folder / f"{name}.las").write_text(name)
    before = platform.count("location")
    run = airflow.trigger("uploading", "first", {"files": ["logs"]})
    assert (run.wait(), without_run(run.xcom(FINISH, "summary")).startswith("6 records: 6 created")) == (
        "success",
        True,
    )
    assert sorted(each["map_index"] for each in run.instances() if each["task_id"] == UPLOAD) == [0, 1]
    datasets = [each for each in run.report()["ids"]["created"] if ":dataset--" in each]
    assert sorted(map(platform.file, datasets)) == [b"up-a", b"up-b"]
    for cleared in [UPLOAD], [SAVE], [PLAN_UPLOADS, UPLOAD, SAVE, FINISH]:  # the last has one share fewer
        run.clear(*cleared)
        assert (run.wait(), platform.count("location")) == ("success", before + 2)
    kept = [path for name in ("osdu-ingest", "logs") for path in (airflow.home / name).rglob("*") if path.is_file()]
    signatures = [url.partition("?")[2].encode() for url in platform.signed_urls]
    assert not [path for path in kept if any(each in path.read_bytes() for each in signatures)]


def test_an_empty_interval_succeeds_on_a_scheduler(airflow):
    interval = {"data_interval_start": "2025-07-01T00:00:00Z", "data_interval_end": "2025-07-02T00:00:00Z"}
    run = airflow.trigger("uploading", "empty", {}, logical_date=interval["data_interval_start"], **interval)
    assert run.wait() == "success" and run.xcom(FINISH, "summary").startswith("Nothing was loaded, since no file")


@pytest.mark.parametrize(
    ("name", "content", "shares"),
    [
        ("a.las", b"~Version", 1),
        ("a.las", b"~Version", 2),
        ("a.json", b"{not JSON", 1),
        ("a.json", b"{not JSON", 3),
        ("a.json", b'[{"kind": "curve", "data": {}}]', 1),
    ],
)
def test_a_file_that_a_dataset_uses_is_neither_ignored_nor_refused(run_operator, tasks, root, name, content, shares):
    described = dataset("a")
    described["data"]["DatasetProperties"]["FileSourceInfo"]["Name"] = name
    put(root / DAY_1 / "manifest.json", described)
    put(root / DAY_1 / "larger.json", *(well(str(number)) for number in range(20)))
    (root / DAY_1 / name).write_bytes(content)
    (root / DAY_1 / "unused.las").write_bytes(b"~Version")
    validate_interval(run_operator, DAY_1, upload_files=True, max_shares=shares, bytes_per_share=1)
    run_operator(operators.OsduCheckSharesOperator(task_id=CHECK))
    tasks.save()
    report = tasks.report()
    assert (len(run_operator.instances_of(VALIDATE)), report.status) == (shares, "complete")
    assert [each.source for each in report.ignored_files] == [f"{DAY_1}/unused.las"]
