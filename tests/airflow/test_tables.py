"""The landing DAG with `maps`."""

import pytest
from airflow.providers.common.compat.sdk import AirflowFailException

from osdu_ingest.airflow.dags import landing_dag
from osdu_ingest.testing import record, reference, well, wellbore
from tests.airflow.chains import land, report_of
from tests.airflow.deliveries import DAY_1, DAY_2, names, put
from tests.airflow.payloads import FINISH, SAVE, VALIDATE
from tests.support.loading import counts, write_json

WELLS = [well(None, Name="{{Well}}") | {"id": "{{Well}}"}]
WELLBORES = [
    record("master-data--Wellbore", None, {"Name": "{{Bore}}", "WellID": reference(well("{{Well}}"))}, id="{{Bore}}")
]


def deliver(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding)


def test_each_table_is_read_by_the_first_pattern_that_matches(run_operator, root, sandbox, tmp_path):
    deliver(root / DAY_1 / "Wellbores 1.CSV", "Bore,Well\nb,a\n")
    deliver(root / DAY_1 / "north" / "wells.csv", "Well\na\nÅ\n", "cp1252")
    deliver(root / DAY_1 / "notes.csv", "Note\nhello\n")
    put(root / DAY_1 / "wells.json", wellbore("c", well("a")))
    maps = {
        "wellbores*.csv": str(write_json(tmp_path / "map.json", WELLBORES)),
        "well*": {"map": WELLS, "encoding": "cp1252"},
        "unused.csv": "/absent.yaml",
    }
    report = report_of(land(run_operator, DAY_1, maps=maps))
    assert (report.status, names(sandbox)) == ("complete", {"a": "a", "%C3%85": "Å", "b": "b", "c": "Wellbore"})
    assert [(each.source, each.reason) for each in report.ignored_files] == [
        (f"{DAY_1}/notes.csv", "a table that matches no pattern in the DAG's maps")
    ]


def test_an_earlier_table_does_not_revert_a_later_one(run_operator, root, sandbox):
    maps = {"*.csv": [well("a", Name="{{Name}}")]}
    for day in DAY_2, DAY_1:
        deliver(root / day / "wells.csv", f"Name\n{day}\n")
        report = report_of(land(run_operator, day, maps=maps))
    assert (counts(report), names(sandbox)) == ({"superseded": 1}, {"a": DAY_2})


def test_a_table_without_a_map_does_not_pass_for_an_empty_delivery(run_operator, root):
    deliver(root / DAY_1 / "bores.csv", "Well\na\n")
    maps = {"wells.csv": WELLS}
    assert f"{DAY_1}/bores.csv" in land(run_operator, DAY_1, maps=maps)["errors"][SAVE]
    with pytest.raises(AirflowFailException, match=r"bores\.csv is a table that matches no pattern"):
        land(run_operator, None, {"files": [f"{DAY_1}/bores.csv"]}, maps=maps)


def test_a_map_that_cannot_be_read_fails_validation(run_operator, root, tmp_path):
    deliver(root / DAY_1 / "wells.csv", "Well\na\n")
    (error,) = land(run_operator, DAY_1, maps={"*.csv": str(tmp_path / "absent.yaml")})["errors"].values()
    assert "absent.yaml cannot be used" in error


@pytest.mark.parametrize("maps", [{"": "a.yaml"}, {"*.csv": {"sheet": "A"}}, {"*.csv": {"map": "a.yaml", "shet": "A"}}])
def test_faulty_maps_are_refused_when_the_dag_is_built(maps):
    with pytest.raises(ValueError, match="maps"):
        landing_dag(maps=maps)


def test_tables_load_on_a_scheduler(airflow, platform):
    write_json(airflow.home / "dags" / "maps" / "wellbores.json", WELLBORES)
    deliver(airflow.home / "landing" / "tables" / "wells.csv", "Well\ntable-well\n")
    deliver(airflow.home / "landing" / "tables" / "wellbores.csv", "Bore,Well\n{{ 7*7 }},table-well\n")
    run = airflow.trigger("tables", "first", {"files": ["tables"]})
    assert run.wait() == "success", run.xcom(FINISH, "summary")
    assert sorted(each["map_index"] for each in run.instances() if each["task_id"] == VALIDATE) == [0, 1]
    assert [platform.records()[each]["data"] for each in sorted(run.report()["ids"]["created"])] == [
        {"Name": "table-well"},
        {"Name": "{{ 7*7 }}", "WellID": reference(well("table-well"))},
    ]
