"""The rehearsal of a backfill, set beside the backfill itself."""

import json
import random
from collections import Counter
from contextlib import suppress
from datetime import date
from pathlib import Path

import pytest
from airflow.providers.common.compat.sdk import AirflowException, AirflowFailException

from osdu_ingest.airflow.dags import landing_dags
from osdu_ingest.airflow.hook import OsduHook
from osdu_ingest.landing.periods import periods_of
from osdu_ingest.landing.rehearsed_platform import Writes, turn_into_rehearsal
from osdu_ingest.platform.storage import Storage
from osdu_ingest.testing import well, wellbore
from tests.airflow.chains import ingest, land, report_of
from tests.airflow.deliveries import DAY_1, DAY_2, DAY_3, names, put
from tests.support.datasets import dataset

REHEARSE = "rehearse_task"
DAYS = DAY_1, DAY_2, DAY_3


def rehearse(run_operator, first_day=DAY_1, last_day=DAY_3, **arguments):
    run_operator.run_id, run_operator.tasks = "rehearsal", {}
    task = landing_dags(run_operator.dag_id, **arguments)[2].get_task(REHEARSE)
    with suppress(AirflowFailException):
        run_operator(task, {"first_day": first_day, "last_day": last_day})
    return run_operator.xcom(REHEARSE)


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_day_2_sees_day_1_and_day_1_does_not_see_day_2(run_operator, root, sandbox):
    first, second = well("first"), well("second")
    put(root / DAY_1 / "a.json", first, wellbore("early", second))
    put(root / DAY_2 / "a.json", second, wellbore("late", first), well("first", Name="renamed"))
    xcom = rehearse(run_operator)
    report = report_of(xcom)
    assert (report.mode, report.run, xcom["folders"]) == ("dry-run", None, [DAY_1, DAY_2])
    assert report.ids == {
        "created": [first["id"], second["id"], wellbore("late", first)["id"]],
        "updated": [first["id"]],
    }
    assert [(each.source, each.findings[0].code) for each in report.rejected] == [
        (f"{DAY_1}/a.json#/MasterData/1", "missing-reference")
    ]
    assert (
        "1 of 5 records would be rejected" in xcom["errors"]
        and Path(xcom["report"]).with_name("rejected.json").exists()
    )
    assert "and rehearse again" in Path(xcom["report"]).with_name("report.html").read_text()
    assert (sandbox.records(), sandbox.count("storage.write")) == ({}, 0)


def test_the_download_has_only_the_last_days_copy_of_a_record_and_loads(run_operator, root, sandbox):
    put(root / DAY_1 / "a.json", well("mended", Name=1), well("bad", Name=1), well("same"))
    put(root / DAY_2 / "a.json", well("mended"), well("bad", Name=2), well("same"))
    xcom = rehearse(run_operator)
    assert "1 would be stored already" in xcom["errors"]
    assert [each.name for each in report_of(xcom).timing.stages] == ["validate", "check references", "save"]
    download = Path(xcom["report"]).with_name("rejected.json")
    corrected = json.loads(download.read_text().replace('"Name": 2', '"Name": "2"'))
    put(root / DAY_3 / "a.json", well("bad"))
    assert len(report_of(rehearse(run_operator)).rejected) == 3 and not download.exists()
    ingest(run_operator, {"manifest": corrected})
    assert names(sandbox) == {"bad": "2"}


@pytest.mark.parametrize("name", ["without-a-map.csv", "broken.json"])
def test_it_fails_like_the_backfill_if_one_day_has_files_but_no_record(run_operator, root, sandbox, name):
    put(root / DAY_1 / "a.json", well("a"))
    (root / DAY_2).mkdir()
    (root / DAY_2 / name).write_text("{")
    options = {"allow_rejections": True}
    xcom = rehearse(run_operator, options=options)
    assert f"No input was readable in {DAY_2}" in xcom["errors"]
    assert [each.source for each in report_of(xcom).rejected_files] == [f"{DAY_2}/{name}"]
    assert land(run_operator, DAY_2, options)["errors"]


def random_delivery(draw):
    wells = [well(f"w{n}", Name=draw.choice(["a", "b", "c", 5])) for n in range(6) if draw.random() < 0.7]
    for each in wells[1:]:
        if draw.random() < 0.2:
            each["ancestry"] = {"parents": [f"{wells[0]['id']}:"]}
    return wells + [wellbore(f"b{n}", well(f"w{draw.randrange(7)}")) for n in range(4) if draw.random() < 0.7]


def outcomes(reports):
    pairs = [(outcome, each) for report in reports for outcome, ids in report.ids.items() for each in ids]
    pairs += [(each.findings[0].code, each.source) for report in reports for each in report.rejected]
    pairs += [(tuple(each.paths), each.source) for report in reports for each in report.changes]
    return Counter(pairs + [("pruned", each) for report in reports for each in report.pruned])


@pytest.mark.parametrize("seed", range(8))
def test_it_predicts_each_outcome_of_the_backfill_and_changes_nothing(run_operator, root, sandbox, tmp_path, seed):
    draw = random.Random(seed)
    options = {"load_name": "wells", "prune": True, "max_prune": 100} if seed % 2 else {}
    already_loaded = draw.choice(["2026-03-01", DAY_2, "2026-03-09"])
    put(root / already_loaded / "a.json", *random_delivery(draw))
    land(run_operator, already_loaded, options)
    sandbox.put([well(f"w{draw.randrange(6)}", Name="somebody else's")])
    for day in DAYS:
        put(root / day / "a.json", *random_delivery(draw))
    history = next(tmp_path.rglob("journal")).parent
    before = sandbox.records(), files_under(history)
    predicted = report_of(rehearse(run_operator, options=options))
    assert (sandbox.records(), files_under(history)) == before
    real = [report_of(land(run_operator, day, options)) for day in DAYS]
    assert outcomes([predicted]) == outcomes(real)
    assert predicted.withdrawn == real[-1].withdrawn


def test_a_file_counts_as_uploaded_once_and_none_is_sent(run_operator, root, sandbox):
    for day in DAY_1, DAY_2:
        put(root / day / "a.json", dataset("log", FileSource="log.las"))
        (root / day / "log.las").write_text("~Version")
    report = report_of(rehearse(run_operator, upload_files=True))
    assert (report.counts["created"], report.counts["unchanged"]) == (1, 1)
    assert sandbox.count("dataset") == 0


def test_whatever_gets_past_the_stand_ins_cannot_write(run_operator, sandbox, tmp_path):
    with OsduHook().get_conn() as platform:
        turn_into_rehearsal(platform, writes := Writes(tmp_path / "writes"))
        for write in lambda real: real.attempt_write(["a"], [b"{}"]), lambda real: real.attempt_delete(["a"]):
            with pytest.raises(RuntimeError, match="A rehearsal tried to"):
                write(Storage(platform.client))
    writes.close()
    assert sandbox.count("storage") == 0


def test_an_outage_is_retried_and_reported(run_operator, root, sandbox):
    put(root / DAY_1 / "a.json", well("a"))
    sandbox.fail("storage.read", "server-error")
    with pytest.raises(AirflowException, match="answered 50"):
        rehearse(run_operator)
    assert report_of(run_operator.xcom(REHEARSE)).status == "unfinished"
    sandbox.recover()
    assert report_of(rehearse(run_operator)).counts["created"] == 1


@pytest.mark.parametrize(
    ("first_day", "last_day", "message"),
    [
        (None, DAY_1, "'First day' needs a date such as 2026-07-01, not nothing"),
        (DAY_1, "9999-12-31", "'Last day' needs a date"),
        (DAY_2, DAY_1, "is before the first day"),
        (f" {DAY_2} ", None, f"No file has landed from {DAY_2} to {DAY_2}"),
    ],
)
def test_days_that_cannot_be_rehearsed(run_operator, root, first_day, last_day, message):
    put(root / DAY_1 / "a.json", well("a"))
    assert message in rehearse(run_operator, first_day, last_day)["errors"]


@pytest.mark.parametrize(
    ("period", "bounds"),
    [("week", ["06-29", "07-06"]), ("month", ["06-01", "07-01", "08-01"]), ("quarter", ["04-01", "07-01", "10-01"])],
)
def test_it_covers_each_period_that_has_one_of_the_days(period, bounds):
    periods = list(periods_of(period, date(2026, 6, 30), date(2026, 7, 1)))
    assert [f"{day:%m-%d}" for day in (periods[0][0], *(end for _, end in periods))] == bounds
