"""Which folders under the landing root belong to a data interval."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Literal, NamedTuple

from osdu_ingest.common.locations import entries_of
from osdu_ingest.errors import UsageError

PeriodName = Literal["day", "week", "month", "quarter"]

_LONGEST_PERIOD = 92  # days


class Period(NamedTuple):
    """When a period's run starts, and what its folder is called."""

    cron: str
    folder_name: Callable[[date], str]


PERIODS: dict[PeriodName, Period] = {
    "day": Period("0 0 * * *", date.isoformat),
    "week": Period("0 0 * * 1", lambda start: f"{start:%G-W%V}"),
    "month": Period("0 0 1 * *", lambda start: f"{start:%Y-%m}"),
    "quarter": Period("0 0 1 1,4,7,10 *", lambda start: f"{start.year}-Q{(start.month + 2) // 3}"),
}


def landed_folders(root: Path) -> set[str]:
    present = {entry.name for entry in entries_of(root)}
    if not present and not root.is_dir():
        # A volume that is not mounted must not pass for an interval in which nothing landed.
        raise UsageError(f"The landing root {root} does not exist.")
    return present


def interval_folders(period: PeriodName, start: date, end: date) -> list[str]:
    """The names of the period's own folder and of the folders of its days, oldest first."""
    return list(dict.fromkeys([PERIODS[period].folder_name(start), *map(date.isoformat, _days(start, end))]))


def periods_of(period: PeriodName, first_day: date, last_day: date) -> Iterator[tuple[date, date]]:
    """The start and the end of each period that has one of these days."""
    name_of = PERIODS[period].folder_name
    start = next(
        day
        for day in _days(first_day - timedelta(days=_LONGEST_PERIOD), date.max)
        if name_of(day) == name_of(first_day)
    )
    while start <= last_day:
        end = _end_of_period(start, PERIODS[period]).date()
        yield start, end
        start = end


def _days(start: date, end: date) -> Iterator[date]:
    return (start + timedelta(days=number) for number in range((end - start).days))


def end_of_folder(name: str, period: PeriodName) -> datetime | None:
    """When the interval of a dated folder ends, or None for any other name. A day belongs to the period around it."""
    if not re.fullmatch(r"[1-8]\d{3}-[-WQ\d]{2,5}", name):
        return None
    first = date(int(name[:4]), 1, 1)
    for day in _days(first, first + timedelta(days=366)):
        for own, each in PERIODS.items():
            if each.folder_name(day) == name:
                return _end_of_period(day, PERIODS[period if own == "day" else own])
    return None


def _end_of_period(day: date, period: Period) -> datetime:
    end = next(each for each in _days(day, date.max) if period.folder_name(each) != period.folder_name(day))
    return datetime.combine(end, time(), UTC)
