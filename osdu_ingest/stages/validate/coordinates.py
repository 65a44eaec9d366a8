"""Finds WGS 84 positions that are not on the globe, which OSDU's schemas let through."""

from collections.abc import Iterator
from typing import Any

from osdu_ingest.common.json_text import excerpt, general_pointer, members_of, pointer
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.records.references import Record

WGS84_KEY = "Wgs84Coordinates"

_Steps = tuple[str | int, ...]


def coordinate_warnings(record: Record) -> Iterator[Finding]:
    """A warning for each set of WGS 84 coordinates that has such a position."""
    for steps, geometry in _members_named(WGS84_KEY, record.get("data"), ("data",)):
        positions = (each for found in _members_named("coordinates", geometry, steps) for each in _positions(*found))
        if outside := next((each for each in positions if not _is_on_globe(*each[1][:2])), None):
            place, position = outside
            message = f"{excerpt(position)} is not a longitude from -180 to 180 and a latitude from -90 to 90."
            if _is_on_globe(position[1], position[0]):
                hint = "The longitude comes first; these two look swapped."
            else:
                hint = "Projected coordinates, in metres or feet, belong in AsIngestedCoordinates."
            subject = general_pointer(*steps)
            yield Finding(Code.COORDINATES_OUT_OF_RANGE, pointer(*place), message, subject, hint)


def _members_named(name: str, value: Any, steps: _Steps) -> Iterator[tuple[_Steps, Any]]:
    for step, member in members_of(value):
        if step == name:
            yield (*steps, name), member
        elif type(member) is dict or type(member) is list:
            yield from _members_named(name, member, (*steps, step))


def _positions(steps: _Steps, value: Any) -> Iterator[tuple[_Steps, list[float]]]:
    if type(value) is not list:
        return
    if len(value) >= 2 and type(value[0]) in (int, float) and type(value[1]) in (int, float):
        yield steps, value
    else:
        for position, member in enumerate(value):
            yield from _positions((*steps, position), member)


def _is_on_globe(longitude: float, latitude: float) -> bool:
    return abs(longitude) <= 180 and abs(latitude) <= 90
