"""Recognises a row of units under the header, which would otherwise become a record."""

import re
from collections.abc import Sequence
from datetime import date, time

from osdu_ingest.inputs.tables.cells import Cell, Row

UNITS_ROW = "$units_row"
HOLDS_UNITS = "The row seems to hold the units of the columns."
UNITS_FAULT = (
    f'{HOLDS_UNITS} Remove it, or skip it with a map that has the line "- {UNITS_ROW}: true". '
    f'If it is data, write "- {UNITS_ROW}: false".'
)

_SYMBOLS = (
    "[kcdmunµ]?m|ft|ftus|usft|feet|foot|f|in|inch|inches|met(?:er|re)s?|mi|ha|acres?",
    "[mf]t? ?(?:md|tvd|tvdss|rkb|msl)",
    "(?:deg|degrees?|°|º) ?[cfk]?|dega|celsius|fahrenheit|[ck]|rad",
    "[kmg]?pa|m?bar[ag]?|k?psi[ag]?|atm|k?n|k?lb[fms]?|[km]?g|t|tonnes?|ppg|sg",
    "[munµ]?s|sec|min|h|hrs?|hours?|d|days?|y|yrs?|years?|ma|k?hz|rpm",
    "m?l|cc|gal|gpm|m{0,2}(?:bbl|stb|boe|scf|cf)|bopd|[km]?sm|rm",
    "%|pct|percent|pu|frac|fraction|dec|ppm|v|mv|g?api|ohmm?|md|cp|[km]?w|[km]?j",
    r"(?:yyyy|yy|mm|dd|hh|ss)(?:[-./: ]?(?:yyyy|yy|mmm|mm|dd|hh|ss))+",
)
_is_symbol = re.compile(rf"(?:{'|'.join(_SYMBOLS)})(?:\^?-?[23]|[²³])?", re.IGNORECASE).fullmatch
_is_bracketed = re.compile(r"\[.*\]|\(.*\)").fullmatch
_is_filler = re.compile(r"-*|n/?a|none|text|string|unitless|units?:?|uom", re.IGNORECASE).fullmatch
_is_numeral = re.compile(r"[-+]?[.,]?\d[-+\d.,:/ eETZ]*").fullmatch


def holds_units(row: Row, below: Sequence[Row]) -> bool:
    """True if a unit stands above a column of numbers, and most of the row's other cells fit a row of units too.

    A unit alone proves nothing, because a table may list units, and `m` or `C` may be a code.
    """
    has_proof, fitting, others = False, 0, 0
    for column, cell in enumerate(row.cells):
        if _is_filler(text := str(cell)):
            continue
        is_unit, is_above_numbers = _is_unit(text), _has_numbers(below, column)
        if _is_number(cell) and text != "1":  # 1 is the unit of a ratio
            return False
        has_proof = has_proof or (is_unit and is_above_numbers)
        fitting += is_unit or is_above_numbers
        others += not (is_unit or is_above_numbers)
    return has_proof and fitting > others


def may_hold_units(row: Row) -> bool:
    """The weaker test for a table whose map says that it has such a row. It keeps a row of data from being skipped."""
    return not any(map(_is_number, row.cells))


def _is_unit(text: str) -> bool:
    return bool(_is_bracketed(text) or _is_symbol(text)) or all(map(_is_symbol, re.split(r" ?[/.*·] ?", text)))


def _is_number(cell: Cell) -> bool:
    """Dates and times count too."""
    return bool(_is_numeral(cell)) if isinstance(cell, str) else isinstance(cell, int | float | date | time)


def _has_numbers(rows: Sequence[Row], column: int) -> bool:
    filled = [cell for row in rows for cell in row.cells[column : column + 1] if not _is_filler(str(cell))]
    return bool(filled) and 2 * sum(map(_is_number, filled)) >= len(filled)
