"""Compiles one string of a map into a function that gives its field's value for a row."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from osdu_ingest.inputs.placeholders import Placeholders
from osdu_ingest.inputs.tables.cells import Cell
from osdu_ingest.inputs.tables.converters import Convert, Converters, chain, filter_arguments
from osdu_ingest.inputs.tables.filters import changes_of
from osdu_ingest.inputs.tables.grid import Table
from osdu_ingest.inputs.tables.links import (
    ANY_PREFIX,
    TYPED_PREFIX,
    escaped,
)
from osdu_ingest.inputs.tables.templates import Slot, Text, slots
from osdu_ingest.inputs.tables.values import CellFault, as_text
from osdu_ingest.schemas.field_types import FieldType

Build = Callable[[list[Cell]], Any]
"""Gives a value for a row's cells, or None if those that it uses are empty."""


class Node(NamedTuple):
    """A compiled part of a map."""

    build: Build | None  # None if it is the same for all rows
    otherwise: Any = None  # the constant value, or what is left when the part's cells are empty


@dataclass
class Unreadable:
    """Takes the place of a cell that cannot be read, until the finished record gives its finding a path."""

    column: str
    text: str
    fault: CellFault


@dataclass
class FieldCompiler:
    """Compiles for one table. Each value that cannot be read is also added to `unreadable`."""

    table: Table
    placeholders: Placeholders
    partition: str
    has_variables: bool = True  # False where the table's own header is the map
    derives_ids: bool = False  # then a cell could be taken for a surrogate key
    unreadable: list[Unreadable] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._converters = Converters(self.table, self.partition, self.derives_ids)

    def field(self, text: Text, kind: FieldType, id_type: str | None = None) -> Node:
        """`id_type`, such as master-data--Well, is given for the record's own id. Raises CellFault for a constant."""
        parts = self.filled(text)
        if kind.type == "array" or (len(parts) == 1 and "split" in filter_arguments(parts[0])):
            return self._list(parts, kind.item())
        return self._scalar(parts, kind, id_type)

    def filled(self, text: Text) -> list[str | Slot]:
        """The text's parts, with each variable filled in and joined to the text around it."""
        parts: list[str | Slot] = []
        for part in text.parts:
            if isinstance(part, Slot) and (value := self._variable(part)) is not None:
                part = as_text(chain(changes_of(part.filters))(value))
            if isinstance(part, str) and parts and isinstance(parts[-1], str):
                parts[-1] += part
            else:
                parts.append(part)
        return parts or [""]

    def _scalar(self, parts: list[str | Slot], kind: FieldType, id_type: str | None = None) -> Node:
        if Text(tuple(parts)).is_surrogate_key:
            kind, id_type = FieldType.of_record(), None
        if len(parts) > 1:
            return Node(self._joined(parts, kind, id_type))
        if isinstance(part := parts[0], str):
            return Node(None, part and self._converters.for_field(None, kind, id_type)(part))
        return Node(self._single(part, self._converters.for_field(part, kind, id_type)))

    def _list(self, parts: list[str | Slot], item: FieldType) -> Node:
        if isinstance(slot := parts[0], Slot) and (split := filter_arguments(slot).get("split")):
            convert = self._converters.for_field(slot, item)

            def items(cell: Cell) -> list[Any] | None:
                return [convert(each) for each in map(str.strip, as_text(cell).split(split[0])) if each] or None

            return Node(self._single(slot, items))
        build, constant = self._scalar(parts, item)
        if not build:
            return Node(None, [constant] if constant != "" else [])
        return Node(lambda cells: None if (value := build(cells)) is None else [value])

    def _single(self, slot: Slot, convert: Convert) -> Build:
        index, note = self.table.index_of(slot.name), self._noting(slot)
        if changes := changes_of(slot.filters):
            change = chain(changes)

            def changed(cells: list[Cell]) -> Any:
                try:
                    return None if (cell := change(cells[index])) == "" else convert(cell)
                except CellFault as fault:
                    return note(as_text(cells[index]), fault)

            return changed

        def text(cells: list[Cell]) -> Any:
            return (cell or None) if type(cell := cells[index]) is str else as_text(cell)

        def converted(cells: list[Cell]) -> Any:
            try:
                return None if (cell := cells[index]) == "" else convert(cell)
            except CellFault as fault:
                return note(as_text(cell), fault)

        return text if convert is as_text else converted

    def _joined(self, parts: list[str | Slot], kind: FieldType, id_type: str | None) -> Build:
        used = [part for part in parts if isinstance(part, Slot)]
        lead, end = (part if isinstance(part, str) else "" for part in (parts[0], parts[-1]))
        is_link = bool(id_type or kind.is_reference)
        finish: Convert = self._converters.for_field(None, kind, id_type)
        encode: Convert = str
        if is_spelt_out := bool((ANY_PREFIX if is_link else TYPED_PREFIX).match(lead)):
            lacks_colon = kind.is_reference and not (":" in end and end.rpartition(":")[2].strip("0123456789") == "")
            parts = [*parts, ":" * lacks_colon]
            encode, finish = escaped, str
        elif finish is as_text:
            finish = str.strip
        form = "".join("{}" if isinstance(part, Slot) else part.replace("{", "{{").replace("}", "}}") for part in parts)
        untyped = FieldType.of_record()
        builds = [
            self._single(slot, chain([self._converters.for_field(slot, untyped), as_text, encode])) for slot in used
        ]
        note, notes = self._noting(*used), [self._noting(slot) for slot in used]

        def joined(cells: list[Cell]) -> Any:
            values = [build(cells) for build in builds]
            for value in values:
                if type(value) is Unreadable:
                    return value
            if None in values:
                if not any(values):
                    return None
                if is_link or is_spelt_out:
                    return notes[values.index(None)]("", CellFault("The cell is empty, but an id is made of it."))
                values = [value or "" for value in values]
            try:
                return finish(form.format(*values))
            except CellFault as fault:
                return note(form.format(*values), fault)

        return joined

    def _variable(self, slot: Slot) -> str | None:
        return self.placeholders.value_of(slot.name) if self.has_variables else None

    def columns_in(self, template: Any) -> list[Slot]:
        return [slot for slot in slots(template) if self._variable(slot) is None]

    def column_of(self, *used: Slot) -> str:
        """The names of these columns, as the table spells them."""
        return " or ".join(dict.fromkeys(self.table.columns[self.table.index_of(slot.name)] for slot in used))

    def _noting(self, *used: Slot) -> Callable[[str, CellFault], Unreadable]:
        column = self.column_of(*used)

        def note(text: str, fault: CellFault) -> Unreadable:
            self.unreadable.append(Unreadable(column, text, fault.with_traceback(None)))
            return self.unreadable[-1]

        return note
