"""Recognises a last row that adds up the others, which would otherwise become a record."""

import math
from collections import defaultdict
from collections.abc import Iterable

from osdu_ingest.inputs.tables.cells import Cell, Row

TOTAL_LABELS = frozenset(
    spell(label) + end
    for label in ("total", "totals", "grand total", "sum")
    for spell in (str.lower, str.upper, str.title, str.capitalize)
    for end in ("", ":")
)


def number_of_total(rows: Iterable[Row]) -> int | None:
    """The last row's number if it holds a column's sum. Its label is no proof, since Total is also an operator."""
    sums: dict[int, float] = defaultdict(float)
    terms: dict[int, int] = defaultdict(int)
    total = None
    for row in rows:
        total = None
        for index, number in enumerate(map(_number, row.cells)):
            if number:
                if terms[index] > 1 and math.isclose(number, sums[index], rel_tol=1e-6):
                    total = row.number
                sums[index] += number
                terms[index] += 1
    return total


def _number(cell: Cell) -> float | None:
    try:
        return float(str(cell).replace(",", "."))
    except ValueError:
        return None
