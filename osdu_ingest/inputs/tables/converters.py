"""Chooses the function that turns a cell into a value of a field's type."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from osdu_ingest.inputs.tables.dates import DateReader, day_order, zone_named
from osdu_ingest.inputs.tables.grid import Table
from osdu_ingest.inputs.tables.links import (
    refusing_surrogate_key,
    whole_id,
    whole_reference,
)
from osdu_ingest.inputs.tables.numbers import decimal_mark, number_reader, whole_number
from osdu_ingest.inputs.tables.survey import Evidence, Survey, Witness
from osdu_ingest.inputs.tables.templates import Slot
from osdu_ingest.inputs.tables.values import as_boolean, as_text
from osdu_ingest.schemas.field_types import FieldType

Convert = Callable[[Any], Any]

_REMEMBERED = 2**14  # values for each field; dates and references repeat, and are slow to read
_TO_TEXT = (as_text, str)


class Converters:
    """Makes the converters for one table. Each raises CellFault for a cell that it cannot read."""

    def __init__(self, table: Table, partition: str, derives_ids: bool) -> None:
        self._table, self._partition, self._derives_ids = table, partition, derives_ids
        self._survey = Survey(table)

    def for_field(self, slot: Slot | None, kind: FieldType, id_type: str | None = None) -> Convert:
        """`slot` is None for text that comes from no single column. `id_type` is given for a record's own id."""
        settings = filter_arguments(slot)
        stated = self._as_stated(slot, settings, kind)
        if id_type:
            return chain([stated, as_text, partial(whole_id, prefix=f"{self._partition}:{id_type}:")])
        if kind.is_reference:
            prefix = kind.target and f"{self._partition}:{kind.target}:"
            return _remembering(
                chain([stated, as_text, partial(whole_reference, prefix=prefix, constants=kind.constants)])
            )
        return chain([stated, refusing_surrogate_key]) if slot and self._derives_ids else stated

    def _as_stated(self, slot: Slot | None, settings: dict[str, tuple[Any, ...]], kind: FieldType) -> Convert:
        """Reads a cell as the field's type and the map's filters say."""
        if kind.type in ("number", "integer") or "number" in settings:
            mark = next(iter(settings.get("number", ())), None)
            evidence = set if mark else self._evidence(slot, decimal_mark)
            read = number_reader(mark, evidence, trusts_point=not slot or self._table.delimiter != ";")
            then: dict[str | None, list[Convert]] = {"integer": [whole_number], "string": [as_text]}
            return chain([read, *then.get(kind.type, [])])
        if kind.format in ("date", "date-time") or "date" in settings or "zone" in settings:
            form, zone = (settings.get(name, [None])[0] for name in ("date", "zone"))
            dates = DateReader(form, zone and zone_named(zone), set if form else self._evidence(slot, day_order))
            by_format: dict[str | None, Convert] = {"date": dates.as_date, "date-time": dates.as_date_time}
            return _remembering(by_format.get(kind.format, dates.as_written))
        return as_boolean if kind.type == "boolean" else as_text

    def _evidence(self, slot: Slot | None, witness: Witness) -> Evidence:
        return self._survey.evidence(self._table.index_of(slot.name), witness) if slot else set


def filter_arguments(part: str | Slot | None) -> dict[str, tuple[Any, ...]]:
    return dict(part.filters) if isinstance(part, Slot) else {}


def _remembering(convert: Convert) -> Convert:
    return lru_cache(_REMEMBERED, typed=True)(convert)


def chain(steps: list[Convert]) -> Convert:
    """Applies the steps in turn. A step that would only turn text into text is left out, for speed."""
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
