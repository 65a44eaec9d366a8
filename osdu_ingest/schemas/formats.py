"""The formats that are checked, as RFC 3339 defines them. Both validators use these very functions."""

import calendar
import re
from collections.abc import Callable

_DATE = re.compile(r"(\d{4})-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])", re.ASCII)
_TIME = re.compile(
    r"(?:[01]\d|2[0-3]):[0-5]\d:(?:[0-5]\d|60)(?:\.\d+)?(?:[Zz]|[+-](?:[01]\d|2[0-3]):[0-5]\d)", re.ASCII
)


def is_date(text: str) -> bool:
    match = _DATE.fullmatch(text)
    if match is None:
        return False
    return match[3] <= "28" or int(match[3]) <= calendar.monthrange(int(match[1]), int(match[2]))[1]


def is_time(text: str) -> bool:
    return _TIME.fullmatch(text) is not None


def is_date_time(text: str) -> bool:
    return text[10:11] in ("T", "t") and is_date(text[:10]) and is_time(text[11:])


FORMATS: dict[str, Callable[[str], bool]] = {"date": is_date, "time": is_time, "date-time": is_date_time}
EXAMPLES = {"date": "2024-05-17", "time": "09:30:00Z", "date-time": "2024-05-17T09:30:00Z"}
