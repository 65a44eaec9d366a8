"""The filters of a map. `date`, `zone`, `number` and `split` are checked here, but applied when a field is read."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from osdu_ingest.common.json_text import excerpt
from osdu_ingest.inputs.tables.cells import Cell
from osdu_ingest.inputs.tables.dates import check_format, zone_named
from osdu_ingest.inputs.tables.values import CellFault, as_text

Lookups = dict[str, dict[str, Cell]]

_CASES: dict[str, Callable[[str], str]] = {"upper": str.upper, "lower": str.lower, "title": str.title}
# The least and the most arguments, and an example.
_FORMS = {
    "date": (1, 1, "date('%d.%m.%Y')"),
    "zone": (1, 1, "zone('Europe/Oslo')"),
    "number": (0, 1, "number(',')"),
    "lookup": (1, 2, "lookup('status')"),
    "default": (1, 1, "default('none')"),
    "split": (1, 1, "split(';')"),
    **{name: (0, 0, name) for name in _CASES},
}


class Filter(NamedTuple):
    """A filter with its arguments. A lookup has its table before them."""

    name: str
    arguments: tuple[Any, ...] = ()


def checked_filter(name: str, arguments: tuple[Any, ...], lookups: Lookups) -> Filter:
    """Raises ValueError with a clause that names the cause."""
    if name not in _FORMS:
        raise ValueError(f"the filter {name} is unknown; there are {', '.join(sorted(_FORMS))}")
    least, most, example = _FORMS[name]
    needs_text = arguments and name != "default" and not (isinstance(arguments[0], str) and arguments[0])
    if needs_text or not least <= len(arguments) <= most:
        raise ValueError(f"write the filter {name} as in {example}")
    if name == "date":
        check_format(arguments[0])
    elif name == "zone":
        zone_named(arguments[0])
    elif name == "number" and arguments not in ((), (".",), (",",)):
        raise ValueError("the decimal mark must be '.' or ','")
    elif name == "lookup":
        if arguments[0] not in lookups:
            raise ValueError(f"$lookups has no table {arguments[0]}")
        return Filter(name, (lookups[arguments[0]], *arguments))
    return Filter(name, arguments)


def changes_of(filters: tuple[Filter, ...]) -> list[Callable[[Cell], Cell]]:
    """The filters that turn a cell into another, in their order."""
    changes: list[Callable[[Cell], Cell]] = []
    for name, arguments in filters:
        if name in _CASES:
            changes.append(partial(_in_case, _CASES[name]))
        elif name == "default":
            changes.append(partial(_or_default, *arguments))
        elif name == "lookup":
            changes.append(partial(_looked_up, arguments[0], arguments[1], arguments[2:]))
    return changes


def _in_case(change: Callable[[str], str], cell: Cell) -> Cell:
    return change(as_text(cell))


def _or_default(default: Cell, cell: Cell) -> Cell:
    return default if cell == "" else cell


def _looked_up(table: dict[str, Cell], name: str, otherwise: tuple[Cell, ...], cell: Cell) -> Cell:
    if (found := table.get(as_text(cell))) is not None:
        return found
    if cell != "" and not otherwise:
        raise CellFault(f"{excerpt(cell)} is not in the lookup table {name}.", "Add it there, or correct the cell.")
    return cell if cell == "" else otherwise[0]
