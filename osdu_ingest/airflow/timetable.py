"""The landing DAG's schedule, which takes the dates that a user picks for the names of folders.

Folders are named after days in UTC. Airflow's forms read a date in the browser's time zone, and send only the moment.
"""

from datetime import UTC, time, timedelta
from typing import Any

from airflow.timetables.base import DagRunInfo, DataInterval, TimeRestriction
from airflow.timetables.interval import CronDataIntervalTimetable
from pendulum import DateTime

# Midnight in Hawaii is 10:00 in UTC. At 11:00 it is midnight in New Zealand's summer, of the following day.
_MIDNIGHTS_WEST_OF_UTC_END = time(10, 30)


class LandingTimetable(CronDataIntervalTimetable):
    """Runs each period once it has ended in UTC."""

    def next_dagrun_info(self, *, restriction: TimeRestriction, **keywords: Any) -> DagRunInfo | None:
        """A backfill covers the same days from a browser west of UTC as from any other."""
        earliest, latest, catchup = restriction
        if catchup and earliest and latest:
            if _is_in_the_west_at(earliest, minutes=(0, 30)):
                earliest = _day_of(earliest)
            if _is_in_the_west_at(latest, minutes=(29, 59)):
                latest = _day_of(latest) - timedelta(microseconds=1)
        return super().next_dagrun_info(restriction=TimeRestriction(earliest, latest, catchup), **keywords)

    def infer_manual_data_interval(self, *, run_after: DateTime) -> DataInterval:
        """A single run loads the period that has its date, read in Airflow's default time zone."""
        from airflow.settings import TIMEZONE

        local = run_after if run_after == _day_of(run_after) else run_after.in_timezone(TIMEZONE)
        start = self._align_to_prev(DateTime(local.year, local.month, local.day, tzinfo=_day_of(run_after).tzinfo))
        return DataInterval(start, self._get_next(start))


def _is_in_the_west_at(moment: DateTime, minutes: tuple[int, int]) -> bool:
    """Whether a day starts or ends at this moment somewhere west of UTC. Some zones are off by half an hour."""
    clock = moment.astimezone(UTC).time()
    return clock < _MIDNIGHTS_WEST_OF_UTC_END and clock.minute in minutes


def _day_of(moment: DateTime) -> DateTime:
    return moment.in_timezone("UTC").start_of("day")
