"""Which folders under the landing root belong to a data interval."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple

from osdu_ingest.common.locations import entries_of
from osdu_ingest.errors import UsageError

PeriodName = Literal["day", "week", "month", "quarter"]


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


def interval_folders(root: Path, period: PeriodName, start: date, end: date) -> list[str]:
    """Those that exist of the period's own folder and the folders of its days, oldest first."""
    present = {entry.name for entry in entries_of(root)}
    if not present and not root.is_dir():
        # A volume that is not mounted must not pass for an interval in which nothing landed.
        raise UsageError(f"The landing root {root} does not exist.")
    days = (start + timedelta(days=number) for number in range((end - start).days))
    names = dict.fromkeys([PERIODS[period].folder_name(start), *map(date.isoformat, days)])
    return [name for name in names if name in present]


def end_of_folder(name: str, period: PeriodName) -> datetime | None:
    """When the interval of a dated folder ends, or None for any other name. A day belongs to the period around it."""
    if not re.fullmatch(r"[1-8]\d{3}-[-WQ\d]{2,5}", name):
        return None
    first = date(int(name[:4]), 1, 1)
    for day in (first + timedelta(days=number) for number in range(366)):
        for own, each in PERIODS.items():
            if each.folder_name(day) == name:
                return _end_of_period(day, PERIODS[period if own == "day" else own])
    return None


def _end_of_period(day: date, period: Period) -> datetime:
    following = (day + timedelta(days=number) for number in count(1))
    end = next(each for each in following if period.folder_name(each) != period.folder_name(day))
    return datetime.combine(end, time(), UTC)
