"""Reads dates and times as spreadsheets save them."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, tzinfo
from zoneinfo import ZoneInfo

from osdu_ingest.common.json_text import excerpt
from osdu_ingest.inputs.tables.cells import Cell
from osdu_ingest.inputs.tables.survey import Evidence
from osdu_ingest.inputs.tables.values import CellFault, as_text

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:length]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for length in (3, 9)}
_DATE = re.compile(
    r"(\d{4}|\d\d?|[a-z]{3,9})[-./ ]+(\d\d?|[a-z]{3,9})[-./, ]+(\d{4}|\d\d?)"
    r"(?:(?:T|,? +)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([ap]m)? ?(Z|UTC|[-+]\d\d(?::?\d\d)?)?)?",
    re.ASCII | re.IGNORECASE,
).fullmatch
_DAY_AND_MONTH = re.compile(r"(\d\d?)[-./ ]+(\d\d?)[-./, ]+\d{4}", re.ASCII).match
_TIME_DIRECTIVE = re.compile(r"%[HIMSXcz]")
_GIVE_FORMAT = "Write it as 2024-05-17, or give its format in a map, such as | date('%d.%m.%Y')."
_DAY_NUMBER = re.compile(r"\d{5}(?:[.,]\d+)?", re.ASCII).fullmatch
_FORMAT_AS_DATES = "It may be a spreadsheet's number for a day. Format the column as dates, and save the table again."


def zone_named(name: str) -> tzinfo:
    try:
        if name.upper() in ("Z", "UTC"):
            return UTC
        return time.fromisoformat(f"00:00{name}").tzinfo or UTC if name[0] in "+-" else ZoneInfo(name)
    except (ValueError, LookupError, OSError):
        raise ValueError(f"the zone {name} is unknown; write it as Europe/Oslo, UTC or +01:00") from None


def check_format(form: str) -> None:
    sample = datetime(2024, 5, 17, tzinfo=UTC)
    try:
        has_year = datetime.strptime(sample.strftime(form), form).year == sample.year
    except (ValueError, re.error):
        has_year = False
    if not has_year or "%Z" in form:  # strptime reads a zone's name and then forgets it
        raise ValueError(f"{form} is not a date format with a year, such as %d.%m.%Y; for a zone, use %z")


def day_order(cell: str) -> str | None:
    """Whether the cell proves that the `day` or the `month` comes first."""
    if not (match := _DAY_AND_MONTH(cell)):
        return None
    first, second = int(match[1]), int(match[2])
    return "day" if second <= 12 < first <= 31 else "month" if first <= 12 < second <= 31 else None


def order_in_doubt(cell: str) -> bool:
    return bool(_DAY_AND_MONTH(cell)) and not day_order(cell)


def _offer_of_formats(text: str) -> str:
    """The hint for a date that has several readings. Each filter that it names reads the cell as it is."""
    if not (match := _DATE(text)):
        return _GIVE_FORMAT
    month = next(("%b" if len(part) == 3 else "%B" for part in match.group(1, 2) if part.isalpha()), "%m")
    year = "%Y" if len(match[3]) == 4 else "%y"
    clock = "%I" if match[8] else "%H", "%M", "%S", "%f", "%p", "%z"
    filters = []
    for order in ("%d", month, year), (month, "%d", year), (year, month, "%d"):
        form = text
        for group, directive in reversed(list(enumerate((*order, *clock), 1))):
            if match[group]:
                form = form[: match.start(group)] + directive + form[match.end(group) :]
        with suppress(ValueError):
            datetime.strptime(text, form)
            filters.append(f"| date('{form}')")
    return f"Write it as 2024-05-17, or give its format in a map: {' or '.join(filters)}." if filters else _GIVE_FORMAT


@dataclass
class DateReader:
    """Reads the cells of one column, in the format and the zone that the map gives, if any."""

    form: str | None
    zone: tzinfo | None
    evidence: Evidence

    def as_date(self, cell: Cell) -> str:
        moment = self._read(cell)
        if isinstance(moment, datetime) and moment.time() != time():
            raise CellFault(f"{excerpt(cell)} has a time of day, but the field takes only a date.")
        return moment.isoformat()[:10]

    def as_date_time(self, cell: Cell) -> str:
        text = self.as_written(cell)
        return text if "T" in text else f"{text}T00:00:00Z"

    def as_written(self, cell: Cell) -> str:
        """Gives a date for a cell without a time of day, and otherwise a date and time."""
        moment = self._read(cell)
        if isinstance(moment, datetime) and not moment.tzinfo:
            if not self.zone:
                hint = "Add Z or an offset such as +01:00 to the cell, or | zone('Europe/Oslo') to the map."
                raise CellFault(f"{excerpt(cell)} has a time of day but no zone.", hint)
            moment = moment.replace(tzinfo=self.zone)
            if moment.utcoffset() != moment.replace(fold=1).utcoffset():
                message = (
                    f"The clocks of {self.zone} changed at {excerpt(cell)}, so that time occurred twice or not at all."
                )
                raise CellFault(message, "Add the offset, such as +01:00, to the cell.")
            if moment.strftime("%z")[5:]:  # an old local time, whose offset has seconds
                if moment.date() == date.min:
                    raise CellFault(f"{excerpt(cell)} is too early to have a zone.", "Leave the cell empty.")
                moment = moment.astimezone(UTC)
        return moment.isoformat().replace("+00:00", "Z")

    def _read(self, cell: Cell) -> date:
        if isinstance(cell, date):  # a workbook keeps a date alone as midnight
            return cell.date() if isinstance(cell, datetime) and cell.time() == time() and not self.zone else cell
        text = as_text(cell)
        try:
            return self._in_form(text, self.form) if self.form else self._in_any_form(text)
        except CellFault:
            raise
        except (ValueError, LookupError):
            if self.form:
                raise CellFault(f"{excerpt(text)} is not a date of the form {self.form}.") from None
            hint = _FORMAT_AS_DATES if _DAY_NUMBER(text) else _GIVE_FORMAT
            raise CellFault(f"{excerpt(text)} is not a date.", hint) from None

    def _in_form(self, text: str, form: str) -> date:
        try:
            moment = datetime.strptime(text, form)
        except ValueError:
            if text[4:5] != "-" or form.startswith("%Y-%d"):
                raise
            return self._in_any_form(text)  # a file of rejected rows has a workbook's dates as 2024-05-17
        return moment if _TIME_DIRECTIVE.search(form) else moment.date()

    def _in_any_form(self, text: str) -> date:
        if not (match := _DATE(text)):
            raise ValueError
        first, second, third, hour, minute, seconds, fraction, half, zone = match.groups()
        day = self._day(text, first, second, third)
        if not hour:
            return day
        if half and int(hour) > 12:
            raise ValueError
        hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
        clock = time(hours, int(minute), int(seconds or 0), int((fraction or "").ljust(6, "0")[:6]))
        return datetime.combine(day, clock, zone_named(zone) if zone else None)

    def _day(self, text: str, first: str, second: str, third: str) -> date:
        if len(first) == 4 and first.isdigit():
            year, month, day = first, second, third
        elif len(third) < 4:
            raise CellFault(f"The year of {excerpt(text)} lacks its century.", _offer_of_formats(text))
        elif first.isalpha() or (second.isdigit() and int(first) != int(second) and self._month_leads(text)):
            month, day, year = first, second, third
        else:
            day, month, year = first, second, third
        return date(int(year), int(month) if month.isdigit() else _MONTHS[month.lower()], int(day))

    def _month_leads(self, text: str) -> bool:
        if order := day_order(text):
            return order == "month"
        if not all(1 <= int(number) <= 12 for number in re.findall(r"\d+", text)[:2]):
            raise ValueError
        if len(orders := self.evidence()) != 1:
            message = f"{excerpt(text)} may have the day or the month first, and its column does not settle which."
            raise CellFault(message, _offer_of_formats(text))
        return "month" in orders
