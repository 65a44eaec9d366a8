"""Reads numbers as spreadsheets save them, with a decimal point or comma and with or without thousands."""

import math
import re
from collections.abc import Callable

from osdu_ingest.common.json_text import excerpt
from osdu_ingest.inputs.tables.cells import Cell
from osdu_ingest.inputs.tables.survey import Evidence
from osdu_ingest.inputs.tables.values import CellFault, whole_if_possible

_OTHER_MARK = {".": ",", ",": "."}
_BLANKS = " '\u00a0\u202f\u2019"
_MINUS = "\u2212"
_FORMS = {
    mark: re.compile(
        rf"[-+{_MINUS}]?(?=[{mark}]?\d)(?:[1-9]\d{{0,2}}(?:[{other}{_BLANKS}]\d{{3}})+|\d{{0,300}})"
        rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?",
        re.ASCII,
    ).fullmatch
    for mark, other in _OTHER_MARK.items()
}
_TO_PLAIN = {
    mark: str.maketrans({mark: ".", _MINUS: "-"} | dict.fromkeys(other + _BLANKS))
    for mark, other in _OTHER_MARK.items()
}
mark_in_doubt = re.compile(rf"[-+{_MINUS}]?[1-9]\d{{0,2}}[.,]\d{{3}}", re.ASCII).fullmatch
# Nearly all decimal numbers have this form, which can be read in only one way.
_PLAIN = re.compile(r"-?\d{1,15}\.(?:\d{1,2}|\d{4,})", re.ASCII).fullmatch


def decimal_mark(cell: str) -> str | None:
    """The decimal mark that the cell must have, or None if the cell does not tell."""
    if _PLAIN(cell):
        return "."
    if ("." not in cell and "," not in cell) or mark_in_doubt(cell):
        return None
    return next((mark for mark, fits in _FORMS.items() if fits(cell)), None)


def number_reader(mark: str | None, evidence: Evidence, trusts_point: bool) -> Callable[[Cell], float]:
    """With `trusts_point`, 1.234 has a decimal point unless its column shows otherwise."""

    def read(cell: Cell) -> float:
        if type(cell) is not str:
            if type(cell) is int or (type(cell) is float and math.isfinite(cell)):
                return whole_if_possible(cell)
            raise CellFault(f"{excerpt(cell)} is not a number.")
        if len(cell) < 16 and cell.isdigit() and cell.isascii():
            return int(cell)
        if mark != "," and _PLAIN(cell):
            return whole_if_possible(float(cell))
        return _with_mark(cell, mark or (settled(cell) if mark_in_doubt(cell) else decimal_mark(cell) or "."))

    def settled(cell: str) -> str:
        marks = evidence() or ({"."} if trusts_point and "." in cell else set())
        if len(marks) != 1:
            message = f"{excerpt(cell)} may have decimals or thousands, and its column does not settle which."
            raise CellFault(message, "Give the decimal mark in a map, with | number(',') or | number('.').")
        return next(iter(marks))

    return read


def whole_number(number: float) -> int:
    if type(number) is not int:
        raise CellFault(f"{number} is not a whole number.")
    return number


def _with_mark(cell: str, mark: str) -> float:
    if not _FORMS[mark](cell):
        fitting = f" with the decimal mark {mark!r}" if _FORMS[_OTHER_MARK[mark]](cell) else ""
        raise CellFault(f"{excerpt(cell)} is not a number{fitting}.")
    plain = cell.translate(_TO_PLAIN[mark])
    if not math.isfinite(number := float(plain)):
        raise CellFault(f"The number {excerpt(cell)} is too large.")
    return int(plain) if plain.lstrip("+-").isdigit() else whole_if_possible(number)
