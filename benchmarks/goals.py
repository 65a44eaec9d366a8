"""The goals that the sections measure, and whether each was met."""

from benchmarks.markdown import print_table


class Goals:
    """Collects each figure with its bound, for the table that ends the benchmark."""

    def __init__(self) -> None:
        self._rows: list[list[str]] = []
        self.all_met = True

    def at_most(self, name: str, figure: float, bound: float, unit: str) -> None:
        self._note(name, figure, unit, f"at most {bound:g}", met=figure <= bound)

    def at_least(self, name: str, figure: float, bound: float, unit: str) -> None:
        self._note(name, figure, unit, f"at least {bound:g}", met=figure >= bound)

    def print(self) -> None:
        print_table(["Measure", "Figure", "Goal", "Met"], self._rows, 4)

    def _note(self, name: str, figure: float, unit: str, goal: str, met: bool) -> None:
        shown = f"{figure:{',.0f' if figure >= 100 else '.3g'}} {unit}".strip()
        self._rows.append([name, shown, goal, "yes" if met else "**no**"])
        self.all_met &= met
