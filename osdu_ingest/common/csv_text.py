"""CSV a line at a time, in which no spreadsheet takes a cell for a formula."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from osdu_ingest.common.formulas import FORMULA_STARTS
from osdu_ingest.common.phrases import printable

# Where the list separator is a semicolon, a spreadsheet starts a new cell after each. The report's page uses this too.
BEFORE_FORMULA = re.compile(rf'(^|;)(?=[ "]*[{re.escape("".join(FORMULA_STARTS))}])')


class Echo:
    """A file that hands back what is written, so that `writerow` returns the line."""

    def write(self, line: str) -> str:
        return line


def table_lines(header: Iterable[str], rows: Iterable[Iterable[str | None]]) -> Iterator[str]:
    yield "\ufeff"  # the byte order mark makes Excel read UTF-8
    writer = csv.writer(Echo())
    yield writer.writerow(header)
    as_text = lru_cache(1024)(_as_text)  # most cells repeat those above them
    for row in rows:
        yield writer.writerow([as_text(cell) if cell else "" for cell in row])


def _as_text(cell: str) -> str:
    text = printable(cell)
    may_hold_formula = ";" in text or not text[0].isalnum()  # far quicker to see than the pattern
    return BEFORE_FORMULA.sub(r"\1'", text) if may_hold_formula else text
