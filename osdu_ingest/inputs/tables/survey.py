"""Settles by a whole column what one cell leaves in doubt."""

from collections.abc import Callable

from osdu_ingest.inputs.tables.grid import Table

Witness = Callable[[str], str | None]
"""Gives the reading that a cell proves, if only one fits it."""
Evidence = Callable[[], set[str]]
"""Gives the readings that the cells of a column prove."""


class Survey:
    """Reads the table a second time, for all columns at once, and only when a cell is in doubt."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._proven: dict[tuple[int, Witness], set[str]] = {}
        self._done = False

    def evidence(self, column: int, witness: Witness) -> Evidence:
        proven = self._proven.setdefault((column, witness), set())

        def once_read() -> set[str]:
            if not self._done:
                self._read()
            return proven

        return once_read

    def _read(self) -> None:
        questions = [(column, witness, proven) for (column, witness), proven in self._proven.items()]
        for row in self._table.rows():
            for column, witness, proven in () if row.fault else questions:
                if (cell := row.cells[column]) and type(cell) is str and (reading := witness(cell)):
                    proven.add(reading)
        self._done = True
