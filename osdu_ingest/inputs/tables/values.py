"""Reads a cell as text or as true or false, and says what is wrong with one that cannot be read."""

from datetime import date, datetime, time

from osdu_ingest.common.json_text import excerpt
from osdu_ingest.inputs.tables.cells import Cell

_TRUTHS = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(("false", "no", "n", "0"), False)
_LARGEST_EXACT = 2**53


class CellFault(ValueError):
    """A cell cannot become a value of its field."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.hint = hint


def as_text(cell: Cell) -> str:
    """A workbook's cell reads as it would in a CSV file."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    if isinstance(cell, date | time):
        return cell.isoformat()
    return str(whole_if_possible(cell))


def as_boolean(cell: Cell) -> bool:
    if (truth := _TRUTHS.get(as_text(cell).lower())) is None:
        raise CellFault(f"{excerpt(cell)} is neither true nor false.", "Write true, false, yes, no, 1 or 0.")
    return truth


def whole_if_possible(number: float) -> float:
    """A workbook cannot tell 12.0 from 12, and must give the same record as a CSV file."""
    return int(number) if type(number) is float and number.is_integer() and abs(number) < _LARGEST_EXACT else number
