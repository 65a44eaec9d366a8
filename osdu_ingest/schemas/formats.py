"""The formats that are checked. Both validators use these very functions.

They follow RFC 3339, except that a time needs no offset: OSDU's own DAG accepts it only without one.
"""

import calendar
import re
from collections.abc import Callable

_DATE = re.compile(r"(\d{4})-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])", re.ASCII)
_TIME = re.compile(
    r"(?:[01]\d|2[0-3]):[0-5]\d:(?:[0-5]\d|60)(?:\.\d+)?(?P<zone>[Zz]|[+-](?:[01]\d|2[0-3]):[0-5]\d)?", re.ASCII
)


def is_date(text: str) -> bool:
    match = _DATE.fullmatch(text)
    if match is None:
        return False
    return match[3] <= "28" or int(match[3]) <= calendar.monthrange(int(match[1]), int(match[2]))[1]


def is_time(text: str) -> bool:
    return _TIME.fullmatch(text) is not None


def is_date_time(text: str) -> bool:
    time = _TIME.fullmatch(text, 11)
    return time is not None and time["zone"] is not None and text[10] in "Tt" and is_date(text[:10])


FORMATS: dict[str, Callable[[str], bool]] = {"date": is_date, "time": is_time, "date-time": is_date_time}
EXAMPLES = {"date": "2024-05-17", "time": "09:30:00Z", "date-time": "2024-05-17T09:30:00Z"}
