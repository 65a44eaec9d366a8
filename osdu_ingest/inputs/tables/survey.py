"""Looks at a whole column to decide how to read a cell that has two readings, such as 03/04/2020."""

from collections.abc import Callable

from osdu_ingest.inputs.tables.grid import Table

Witness = Callable[[str], str | None]
"""Gives the one way in which a cell can be read, or None if there are several."""
Evidence = Callable[[], set[str]]
"""Gives each reading that some cell of a column needs."""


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
