"""Compiles one string of a map into a function that gives its field's value for a row."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any, NamedTuple

from osdu_ingest.inputs.placeholders import Placeholders
from osdu_ingest.inputs.tables.cells import Cell
from osdu_ingest.inputs.tables.dates import DateReader, day_order, zone_named
from osdu_ingest.inputs.tables.filters import changes_of
from osdu_ingest.inputs.tables.grid import Table
from osdu_ingest.inputs.tables.links import (
    ANY_PREFIX,
    TYPED_PREFIX,
    escaped,
    refusing_surrogate_key,
    whole_id,
    whole_reference,
)
from osdu_ingest.inputs.tables.numbers import decimal_mark, number_reader, whole_number
from osdu_ingest.inputs.tables.survey import Evidence, Survey, Witness
from osdu_ingest.inputs.tables.templates import Slot, Text, slots
from osdu_ingest.inputs.tables.values import CellFault, as_boolean, as_text
from osdu_ingest.schemas.field_types import FieldType

Build = Callable[[list[Cell]], Any]
"""Gives a value for a row's cells, or None if those that it uses are empty."""
Convert = Callable[[Any], Any]

_REMEMBERED = 2**14  # for each field; dates and references repeat, and are slow to read


class Node(NamedTuple):
    """A compiled part of a map."""

    build: Build | None  # None if it is the same for all rows
    otherwise: Any = None  # its value then, or what is left of it when its cells are empty


@dataclass
class Unreadable:
    """Stands in a record in place of a value, until it is known where in the record that is."""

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
        self._survey = Survey(self.table)

    def field(self, text: Text, kind: FieldType, id_type: str | None = None) -> Node:
        """`id_type`, such as master-data--Well, is given for the record's own id. Raises CellFault for a constant."""
        parts = self.filled(text)
        if kind.type == "array" or (len(parts) == 1 and "split" in _settings(parts[0])):
            return self._list(parts, kind.item())
        return self._scalar(parts, kind, id_type)

    def filled(self, text: Text) -> list[str | Slot]:
        """The parts, with variables and the text around them joined."""
        parts: list[str | Slot] = []
        for part in text.parts:
            if isinstance(part, Slot) and (value := self._variable(part)) is not None:
                part = as_text(_chain(changes_of(part.filters))(value))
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
            return Node(None, part and self._converter(None, kind, id_type)(part))
        return Node(self._single(part, self._converter(part, kind, id_type)))

    def _list(self, parts: list[str | Slot], item: FieldType) -> Node:
        if isinstance(slot := parts[0], Slot) and (split := _settings(slot).get("split")):
            convert = self._converter(slot, item)

            def items(cell: Cell) -> list[Any] | None:
                return [convert(each) for each in map(str.strip, as_text(cell).split(split[0])) if each] or None

            return Node(self._single(slot, items))
        build, constant = self._scalar(parts, item)
        if not build:
            return Node(None, [constant] if constant != "" else [])
        return Node(lambda cells: None if (value := build(cells)) is None else [value])

    def _single(self, slot: Slot, convert: Convert) -> Build:
        index, note = self._index(slot), self._noting(slot)
        if changes := changes_of(slot.filters):
            change = _chain(changes)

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
        finish: Convert = self._converter(None, kind, id_type)
        encode: Convert = str
        if is_spelt_out := bool((ANY_PREFIX if is_link else TYPED_PREFIX).match(lead)):
            lacks_colon = kind.is_reference and not (":" in end and end.rpartition(":")[2].strip("0123456789") == "")
            parts = [*parts, ":" * lacks_colon]
            encode, finish = escaped, str
        elif finish is as_text:
            finish = str.strip
        form = "".join("{}" if isinstance(part, Slot) else part.replace("{", "{{").replace("}", "}}") for part in parts)
        untyped = FieldType.of_record()
        builds = [self._single(slot, _chain([self._converter(slot, untyped), as_text, encode])) for slot in used]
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

    def _converter(self, slot: Slot | None, kind: FieldType, id_type: str | None = None) -> Convert:
        settings = _settings(slot)
        stated = self._as_stated(slot, settings, kind)
        if id_type:
            return _chain([stated, as_text, partial(whole_id, prefix=f"{self.partition}:{id_type}:")])
        if kind.is_reference:
            prefix = kind.target and f"{self.partition}:{kind.target}:"
            return _remembering(
                _chain([stated, as_text, partial(whole_reference, prefix=prefix, constants=kind.constants)])
            )
        return _chain([stated, refusing_surrogate_key]) if slot and self.derives_ids else stated

    def _as_stated(self, slot: Slot | None, settings: dict[str, tuple[Any, ...]], kind: FieldType) -> Convert:
        """By the field's type and the filters."""
        if kind.type in ("number", "integer") or "number" in settings:
            mark = next(iter(settings.get("number", ())), None)
            evidence = set if mark else self._evidence(slot, decimal_mark)
            read = number_reader(mark, evidence, trusts_point=not slot or self.table.delimiter != ";")
            then: dict[str | None, list[Convert]] = {"integer": [whole_number], "string": [as_text]}
            return _chain([read, *then.get(kind.type, [])])
        if kind.format in ("date", "date-time") or "date" in settings or "zone" in settings:
            form, zone = (settings.get(name, [None])[0] for name in ("date", "zone"))
            dates = DateReader(form, zone and zone_named(zone), set if form else self._evidence(slot, day_order))
            by_format: dict[str | None, Convert] = {"date": dates.as_date, "date-time": dates.as_date_time}
            return _remembering(by_format.get(kind.format, dates.as_written))
        return as_boolean if kind.type == "boolean" else as_text

    def _evidence(self, slot: Slot | None, witness: Witness) -> Evidence:
        return self._survey.evidence(self._index(slot), witness) if slot else set

    def _variable(self, slot: Slot) -> str | None:
        return self.placeholders.value_of(slot.name) if self.has_variables else None

    def _index(self, slot: Slot) -> int:
        index = self.table.column(slot.name)
        assert index is not None  # missing columns have stopped the file
        return index

    def columns_in(self, template: Any) -> list[Slot]:
        return [slot for slot in slots(template) if self._variable(slot) is None]

    def column_of(self, *used: Slot) -> str:
        """As the table spells it."""
        return " or ".join(dict.fromkeys(self.table.columns[self._index(slot)] for slot in used))

    def _noting(self, *used: Slot) -> Callable[[str, CellFault], Unreadable]:
        column = self.column_of(*used)

        def note(text: str, fault: CellFault) -> Unreadable:
            self.unreadable.append(Unreadable(column, text, fault.with_traceback(None)))
            return self.unreadable[-1]

        return note


def _settings(part: str | Slot | None) -> dict[str, tuple[Any, ...]]:
    return dict(part.filters) if isinstance(part, Slot) else {}


def _remembering(convert: Convert) -> Convert:
    return lru_cache(_REMEMBERED, typed=True)(convert)


def _chain(steps: list[Convert]) -> Convert:
    """One after the other, without the steps that would make text of text."""
    needed = [
        step
        for before, step in zip([None, *steps], steps, strict=False)
        if not (before is as_text and step in _TO_TEXT)
    ]
    if len(needed) == 1:
        return needed[0]

    def chained(value: Any) -> Any:
        for step in needed:
            value = step(value)
        return value

    return chained


_TO_TEXT = (as_text, str)
