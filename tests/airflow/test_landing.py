"""The landing DAG's operators, on a local folder and on a store that Airflow opens through a connection."""

import json
import uuid
from datetime import UTC, datetime
from importlib import import_module

import pytest
from airflow.providers.common.compat.sdk import AirflowException, AirflowFailException, AirflowSkipException
from fsspec.implementations.memory import MemoryFileSystem

from harness.deployment import AIRFLOW_3
from osdu_ingest.airflow import operators
from osdu_ingest.airflow.config import Config, open_location
from osdu_ingest.common.writing import write_atomically
from osdu_ingest.testing import well, wellbore
from tests.airflow.chains import finish, land, report_of
from tests.airflow.deliveries import DAY_1, DAY_2, DAY_3, names, put
from tests.airflow.payloads import CHECK, PLAN, SAVE, VALIDATE, without_run
from tests.support.loading import counts


def plan(**arguments):
    return operators.OsduPlanLandingOperator(task_id=PLAN, **arguments)


def validate_share(share):
    return operators.OsduValidateShareOperator(task_id=VALIDATE, share=share)


def test_plan_gives_a_share_for_each_task(run_operator, root):
    for name in "abc":
        put(root / "bulk" / f"{name}.json", well(name))
    shares = run_operator(plan(max_shares=2, bytes_per_share=1), {"files": ["bulk"]})["return_value"]
    assert [(share["index"], share["count"]) for share in shares] == [(0, 2), (1, 2)]


def test_validate_share_reads_only_its_files(run_operator, root):
    put(root / "a.json", well("a", Name=1), well("padding"))
    put(root / "b.json", well("b", Name=2))
    shares = run_operator(plan(bytes_per_share=1), {"files": ["a.json", "b.json"]})["return_value"]
    (skipped,) = run_operator(validate_share(shares[1]), map_index=1)["skipped_ids"]
    assert skipped["id"] == well("b")["id"]


@pytest.mark.parametrize(
    ("state", "ending"),
    [("skipped", AirflowSkipException), ("failed", AirflowFailException), ("upstream_failed", AirflowFailException)],
)
def test_check_shares_ends_as_validation_did_so_that_it_is_cleared_with_it(run_operator, state, ending):
    run_operator.set_state(VALIDATE, state)
    with pytest.raises(ending):
        run_operator(operators.OsduCheckSharesOperator(task_id=CHECK))


def test_save_interval_leaves_alone_what_a_later_interval_stored(run_operator, root, sandbox):
    put(root / DAY_1 / "a.json", well("a", Name="first"), well("b", Name="first"))
    put(root / DAY_2 / "a.json", well("a", Name="second"))
    for day in DAY_1, DAY_2:
        land(run_operator, day)
    sandbox.clear_calls()
    assert counts(report_of(land(run_operator, DAY_1))) == {"unchanged": 1, "superseded": 1}
    assert (sandbox.writes, names(sandbox)) == ([], {"a": "second", "b": "first"})


@pytest.mark.parametrize("days", [(DAY_1, DAY_2, DAY_3), (DAY_3, DAY_2, DAY_1), (DAY_2, DAY_3, DAY_1, DAY_2)])
def test_the_order_of_intervals_does_not_change_the_result(run_operator, root, sandbox, days):
    put(root / DAY_1 / "x.json", well("a", Name="1"), well("b", Name="1"), well("c", Name="1"))
    put(root / DAY_2 / "x.json", well("b", Name="2"), well("c", Name="2"))
    put(root / DAY_3 / "x.json", well("c", Name="3"))
    assert [land(run_operator, day)["errors"] for day in days] == [{}] * len(days)
    assert names(sandbox) == {"a": "1", "b": "2", "c": "3"}


def test_what_a_later_interval_did_not_store_supersedes_nothing(run_operator, root, sandbox):
    sandbox.put([well(key, Name="old") for key in ("invalid", "refused", "rehearsed")])
    put(root / DAY_1 / "x.json", *(well(key, Name="1") for key in ("invalid", "refused", "rehearsed")))
    put(root / DAY_2 / "x.json", well("invalid", Name=2), well("refused", Name="2"))
    put(root / DAY_3 / "x.json", well("rehearsed", Name="3"))
    sandbox.refuse_ids = {well("refused")["id"]}
    land(run_operator, DAY_2)
    land(run_operator, DAY_3, {"dry_run": True})
    sandbox.refuse_ids = set()
    assert without_run(land(run_operator, DAY_1)["summary"]) == "3 records: 3 updated."


def test_a_write_whose_reply_was_lost_is_not_reverted(run_operator, root, sandbox):
    put(root / DAY_1 / "x.json", well("a", Name="1"))
    put(root / DAY_2 / "x.json", well("a", Name="2"))
    sandbox.fail("storage.write", "lost-reply")
    assert SAVE in land(run_operator, DAY_2)["errors"]
    sandbox.recover()
    assert (without_run(land(run_operator, DAY_1)["summary"]), names(sandbox)) == (
        "1 record: 1 superseded.",
        {"a": "2"},
    )


def test_named_files_rank_by_the_time_of_their_trigger(run_operator, root, sandbox):
    for folder, name in (DAY_1, "1"), ("fixes", "fixed"), (DAY_2, "2"):
        put(root / folder / "x.json", well("a", Name=name))
    run_operator.triggered_at = datetime(2026, 3, 3, 12, tzinfo=UTC)
    seen = []
    for day, conf in (DAY_1, {}), (None, {"files": ["fixes/x.json"]}), (DAY_1, {}), (DAY_2, {}):
        land(run_operator, day, conf)
        seen.append(names(sandbox)["a"])
    assert seen == ["1", "fixed", "fixed", "2"]


@pytest.mark.parametrize("landed", [[], ["_SUCCESS"], [".keep", "export.done"], ["_metadata.json"]])
def test_an_empty_interval_succeeds(run_operator, root, sandbox, landed):
    for name in landed:
        with write_atomically(root / DAY_1 / name) as file:
            file.write(b'{"files": 0}')
    put(root / DAY_2 / "x.json", well("tomorrow"))
    assert (land(run_operator, DAY_1)["errors"], sandbox.records()) == ({}, {})


@pytest.mark.parametrize("landed", [["wells.csv", "wells.json.gz"], ["export.json"]])
def test_an_interval_with_nothing_readable_fails_and_names_its_files(run_operator, root, landed):
    for name in [*landed, "_SUCCESS"]:
        with write_atomically(root / DAY_1 / name) as file:
            file.write(b'{"files": 0}')
    ended = land(run_operator, DAY_1)
    named = ", ".join(f"{DAY_1}/{name}" for name in landed)
    assert ended["errors"] == {SAVE: f"No input was readable: {named}. The report says why."}
    assert len(report_of(ended).ignored_files) == len(landed) + 1


def test_a_longer_period_takes_its_own_folder_and_those_of_its_days(run_operator, root, sandbox):
    for folder in "2026-W10", DAY_3, "2026-03-09", "2026-W11":
        put(root / folder / "x.json", well(folder))
    land(run_operator, DAY_1, days=7, period="week")
    assert set(names(sandbox)) == {"2026-W10", DAY_3}


@pytest.mark.parametrize(("rule", "winner"), [("first", "a"), ("last", "e")])
def test_the_winner_of_a_conflict_does_not_depend_on_the_balancing(run_operator, root, sandbox, rule, winner):
    for name, padding in zip("abcde", (0, 900, 0, 600, 300), strict=True):
        put(root / DAY_1 / f"{name}.json", well("same", Name=name), *(well(f"{name}{n}") for n in range(padding)))
    land(run_operator, DAY_1, {"on_conflict": rule}, max_shares=3, bytes_per_share=1)
    assert (len(run_operator.instances_of(VALIDATE)), names(sandbox)["same"]) == (3, winner)


def test_shares_of_different_plans_are_never_mixed(run_operator, root):
    for name in "ab":
        put(root / DAY_1 / f"{name}.json", well(name))
    land(run_operator, DAY_1, bytes_per_share=1)
    put(root / DAY_1 / "b.json", well("b", Name="Longer than it was"))
    run_operator(validate_share(run_operator(plan(bytes_per_share=1))["return_value"][0]), map_index=0)
    with pytest.raises(AirflowFailException, match="has not validated all of the present input"):
        run_operator(operators.OsduCheckSharesOperator(task_id=CHECK))


def test_a_task_that_is_left_from_a_wider_plan_does_not_count(run_operator, root):
    for name in "ab":
        put(root / DAY_1 / f"{name}.json", well(name))
    land(run_operator, DAY_1, bytes_per_share=1)
    (root / DAY_1 / "b.json").unlink()
    run_operator.set_state(VALIDATE, "failed")
    run_operator(validate_share(run_operator(plan())["return_value"][0]), map_index=0)
    run_operator(operators.OsduCheckSharesOperator(task_id=CHECK))
    run_operator(operators.OsduSaveIntervalOperator(task_id=SAVE))
    assert run_operator(finish())["summary"].startswith("1 record: 1 unchanged. Before it was cleared")


@pytest.mark.parametrize(
    ("conf", "message"),
    [
        ({"files": ["../secret.json"]}, "not a path under the landing root"),
        ({"files": ["/secret.json"]}, "not a path under the landing root"),
        ({"files": ["memory://bucket/secret.json"]}, "not a path under the landing root"),
        ({"files": ["link.json"]}, "leads outside the landing root"),
        ({"files": ["absent.json"]}, "does not exist"),
        ({"files": ["empty"]}, "are empty"),
        ({"manifest": {}}, "This DAG loads files"),
        ({"landing_root": "/"}, "does not say what to load"),
    ],
)
def test_a_trigger_reaches_nothing_outside_the_root(run_operator, root, conf, message):
    put(root.parent / "secret.json", well("secret"))
    (root / "link.json").symlink_to(root.parent / "secret.json")
    (root / "empty").mkdir()
    with pytest.raises(AirflowFailException, match=message):
        run_operator(plan(), conf)


def test_a_missing_root_is_no_empty_interval(run_operator, root, monkeypatch):
    root.rmdir()
    with pytest.raises(AirflowFailException, match=r"landing root .* does not exist"):
        land(run_operator, DAY_1)
    monkeypatch.delenv("AIRFLOW__OSDU__LANDING_ROOT")
    with pytest.raises(AirflowFailException, match="No landing root is set"):
        land(run_operator, DAY_1)


@pytest.fixture(params=["memory://{}", "memory://store_connection@{}"])
def store(request, monkeypatch):
    stores = import_module("airflow.sdk.io.store" if AIRFLOW_3 else "airflow.io.store")
    stores.attach("memory", "store_connection", fs=MemoryFileSystem())
    url = request.param.format(f"bucket-{uuid.uuid4().hex}")
    monkeypatch.setenv("AIRFLOW__OSDU__LANDING_ROOT", f"{url}/landing")
    monkeypatch.setenv("AIRFLOW__OSDU__WORK_FOLDER", f"{url}/work")
    return open_location(f"{url}/landing")


def test_landing_and_work_folder_in_an_object_store(run_operator, store, sandbox):
    put(store / DAY_1 / "deep" / "a.json", wellbore("a", well("a")), well("bad", Name=5))
    put(store / DAY_1 / "b.json", well("a", Name="1"))
    put(store / DAY_2 / "a.json", well("a", Name="2"))
    assert without_run(land(run_operator, DAY_2)["summary"]) == "1 record: 1 created."
    last = land(run_operator, DAY_1, bytes_per_share=1)
    assert last["summary"].startswith("3 records: 1 created, 1 rejected, 1 superseded.")
    report = json.loads((Config.read().folders.reports("test_dag", f"run-{DAY_1}") / "report.json").read_bytes())
    assert report["rejected"][0]["source"] == f"{DAY_1}/deep/a.json#/MasterData/1"
    assert land(run_operator, DAY_3)["summary"] == f"Nothing was loaded, since no file has landed in {DAY_3}."


def test_an_outage_of_the_store_rejects_no_file(run_operator, store, monkeypatch):
    put(store / "a.json", well("a"))
    (share,) = run_operator(plan(), {"files": ["a.json"]})["return_value"]
    working = MemoryFileSystem._open

    def failing(self, path, *arguments, **options):
        if path.endswith("/a.json"):
            raise ConnectionError
        return working(self, path, *arguments, **options)

    monkeypatch.setattr(MemoryFileSystem, "_open", failing)
    with pytest.raises(AirflowException, match="The object store failed") as raised:
        run_operator(validate_share(share), map_index=0)
    assert not isinstance(raised.value, AirflowFailException)
