"""Which folders the dates of a backfill or of a single run stand for."""

from datetime import timedelta

import pendulum
import pytest
from airflow.timetables.base import TimeRestriction

from osdu_ingest.airflow.dags import landing_dag


def backfilled(earliest, latest, period="day"):
    timetable, last, starts = landing_dag(period=period).timetable, None, []
    restriction = TimeRestriction(earliest.in_timezone("UTC"), latest.in_timezone("UTC"), catchup=True)
    while info := timetable.next_dagrun_info(last_automated_data_interval=last, restriction=restriction):
        last = info.data_interval
        starts.append(f"{last.start:%m-%d}")
    return starts


def single(moment, period="day"):
    interval = landing_dag(period=period).timetable.infer_manual_data_interval(run_after=moment.in_timezone("UTC"))
    return [f"{each:%m-%d}" for each in interval]


@pytest.mark.parametrize("month", [1, 7])
def test_a_backfill_covers_the_picked_days_in_every_zone_from_hawaii_to_new_zealand(month):
    starts = (pendulum.datetime(2026, month, 1, tz=zone) for zone in pendulum.timezones())
    by_offset = {each.utcoffset(): each for each in starts}
    for offset, first in by_offset.items():
        if timedelta(hours=-10) <= offset <= timedelta(hours=13):
            last = first.add(days=2).end_of("day")
            assert backfilled(first, last) == [f"{month:02}-0{day}" for day in (1, 2, 3)], offset
            assert backfilled(first, first.end_of("month"), "month") == [f"{month:02}-01"], offset


def test_dates_in_utc_as_the_command_line_gives_them_include_the_last_day():
    assert backfilled(pendulum.datetime(2026, 7, 1), pendulum.datetime(2026, 7, 2)) == ["07-01", "07-02"]


@pytest.mark.parametrize(
    ("period", "start", "end"),
    [("day", "05-14", "05-15"), ("week", "05-11", "05-18"), ("month", "05-01", "06-01"), ("quarter", "04-01", "07-01")],
)
def test_a_single_run_covers_the_period_of_its_date(period, start, end):
    assert single(pendulum.datetime(2026, 5, 14, 9), period) == [start, end]


@pytest.mark.parametrize("zone", ["America/Chicago", "Europe/Oslo"])
def test_a_single_runs_date_is_read_in_airflows_default_time_zone(monkeypatch, zone):
    monkeypatch.setattr("airflow.settings.TIMEZONE", pendulum.timezone(zone))
    moments = [pendulum.datetime(2026, 6, 2, hour, 5, tz=zone) for hour in range(24)]
    assert {single(each)[0] for each in [*moments, pendulum.datetime(2026, 6, 2)]} == {"06-02"}
