"""Charts the writes in flight and the batch size on the report page, as step lines on the timeline's axis."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from osdu_ingest.report.page_timeline import Timeline, Write

# Each slice shows its highest value, so a line's size does not grow with the number of writes.
SLICES = 500


class StepLine(NamedTuple):
    """One chart. Its path runs from 0 to SLICES across, and from minus `peak` at the top down to 0."""

    title: str
    unit: str
    peak: int
    path: str


def step_lines(timeline: Timeline) -> list[StepLine]:
    if not (writes := timeline.writes):
        return []
    end = max(write.left + write.width for write in writes)
    sizes = [*((write.left, write.request.records) for write in writes), (end, 0)]
    return [
        _line("Writes in flight", "write", _in_flight(writes)),
        _line("Batch size", "record", sizes),
    ]


def _in_flight(writes: Sequence[Write]) -> list[tuple[float, int]]:
    """Counts the busy lanes, so that rounded times cannot make one write seem to overlap the next."""
    changes: list[tuple[float, int]] = []
    next_in_lane: dict[int, float] = {}
    for write in reversed(writes):
        end = write.left + write.width
        changes += [(min(end, next_in_lane.get(write.lane, end)), -1), (write.left, 1)]
        next_in_lane[write.lane] = write.left
    changes.reverse()
    changes.sort(key=lambda change: change[0])
    return list(zip((place for place, _ in changes), accumulate(step for _, step in changes), strict=True))


def _line(title: str, unit: str, changes: Iterable[tuple[float, int]]) -> StepLine:
    levels: dict[int, int] = {}
    before = 0
    for place, value in changes:
        at = max(0, min(int(place * SLICES), SLICES - 1))
        levels[at] = max(levels.get(at, before), value)
        levels[at + 1] = before = value
    steps, shown = [], 0
    for at, level in sorted(levels.items()):
        if level != shown:
            steps.append(f"H{at}V{-level}")
            shown = level
    return StepLine(title, unit, max(1, *levels.values()), f"M{min(levels)} 0{''.join(steps)}")
