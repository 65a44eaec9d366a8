"""Finds the sound rows that a file of rejected rows needs in order to give the same records as its table."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from osdu_ingest.common.json_text import excerpt
from osdu_ingest.inputs.tables.dates import day_order, order_in_doubt
from osdu_ingest.inputs.tables.grid import Table
from osdu_ingest.inputs.tables.numbers import decimal_mark, mark_in_doubt
from osdu_ingest.inputs.tables.survey import Witness

Question = tuple[int, Witness]  # a column, and what tells how it is written

_DOUBTS: dict[Witness, Callable[[str], object]] = {day_order: order_in_doubt, decimal_mark: mark_in_doubt}


def companions(table: Table, rows: Collection[int], groups: Iterable[list[int]]) -> dict[int, str]:
    """The further rows, each with the reason for taking it. The rows of a group always go together."""
    groups_by_row: dict[int, list[list[int]]] = defaultdict(list)
    for group in groups:
        for number in group:
            groups_by_row[number].append(group)
    reasons = dict.fromkeys(rows, "")
    asked: set[Question] = set()
    new = list(rows)
    while new:
        for number in new:  # grows on the way
            for group in groups_by_row.pop(number, ()):
                others = [other for other in group if other not in reasons]
                reasons |= dict.fromkeys(others, "It shares a record with another row of this file.")
                new += others
                group.clear()  # so that its other rows do not go through it again
        questions = _open_questions(table, set(new)) - asked
        asked |= questions
        proofs = _proofs(table, questions, reasons) if questions else {}
        reasons |= proofs
        new = list(proofs)
    return {number: reason for number, reason in reasons.items() if reason}


def _open_questions(table: Table, numbers: set[int]) -> set[Question]:
    return {
        (column, witness)
        for row in table.rows()
        if row.number in numbers
        for column in table.used_columns
        if isinstance(cell := row.cells[column], str)
        for witness, in_doubt in _DOUBTS.items()
        if in_doubt(cell)
    }


def _proofs(table: Table, questions: set[Question], taken: Collection[int]) -> dict[int, str]:
    """Adds a row that shows how a column is written, wherever the rows taken so far do not show it."""
    found: dict[Question, dict[str, int]] = {question: {} for question in questions}
    for row in table.rows():
        for (column, witness), readings in () if row.fault else found.items():
            reading = witness(cell) if isinstance(cell := row.cells[column], str) else None
            if reading and (reading not in readings or row.number in taken):
                readings[reading] = row.number
    return {
        number: f"It shows how the column {excerpt(table.columns[column])} is written."
        for (column, _), readings in found.items()
        if list(readings) != ["."] or table.delimiter == ";"  # elsewhere a decimal point needs no proof
        for number in readings.values()
        if number not in taken
    }
