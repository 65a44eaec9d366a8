"""Places a load's stages, steps and writes on the report page's timeline. Positions run from 0 to 1."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from osdu_ingest.report.model import Request, StageTiming, StepTiming, Timing
from osdu_ingest.report.verdict import was_taken

_SMALLEST_STEP_SHARE = 0.005
_MOST_TICKS = 6
_LANE_PIXELS = 14
_LEAST_LANE_PIXELS = 3
_PIXELS_FOR_ALL_LANES = 320
# More are too narrow to point at, and an element for each would slow the page.
_MOST_SEPARATE_BARS = 1000
PATH_WIDTH = 1000
# The report rounds to milliseconds, which can make one write seem to begin before the last has ended.
_ROUNDING_SECONDS = 0.002

Fate = Literal["succeeded", "throttled", "failed"]


class Span(NamedTuple):
    """The bar of a stage or a step."""

    timing: StepTiming
    left: float
    width: float


class Write(NamedTuple):
    """The bar of one write."""

    request: Request
    fate: Fate
    lane: int
    left: float
    width: float


class Timeline(NamedTuple):
    """All that the timeline draws."""

    stages: list[tuple[Span, list[Span]]]
    writes: list[Write]
    lanes: int
    ticks: list[tuple[float, str]]

    @property
    def lane_pixels(self) -> int:
        return max(_LEAST_LANE_PIXELS, min(_LANE_PIXELS, _PIXELS_FOR_ALL_LANES // max(self.lanes, 1)))

    @property
    def is_crowded(self) -> bool:
        return len(self.writes) > _MOST_SEPARATE_BARS

    def path(self, fate: Fate) -> str:
        """All bars of one fate as strokes, PATH_WIDTH units across and one unit down for each lane."""
        strokes = (
            f"M{write.left * PATH_WIDTH:.0f} {write.lane}h{max(write.width * PATH_WIDTH, 1):.0f}"
            for write in self.writes
            if write.fate == fate
        )
        return "".join(dict.fromkeys(strokes))


def lay_out(timing: Timing) -> Timeline:
    axis = _Axis(timing.stages)
    writes = [
        Write(request, _fate(request), lane, axis.position(request.start), request.seconds / axis.seconds)
        for request, lane in _in_lanes(timing.writes)
    ]
    return Timeline(
        stages=[_spans(stage, axis) for stage in timing.stages],
        writes=writes,
        lanes=max((write.lane + 1 for write in writes), default=0),
        ticks=axis.ticks(),
    )


class _Axis:
    """Leaves out the time between stages: a cleared task may run days after the others."""

    def __init__(self, stages: Sequence[StageTiming]) -> None:
        self._pauses: list[tuple[float, float]] = []
        end = 0.0
        for stage in sorted(stages, key=lambda stage: stage.start):
            if stage.start > end:
                self._pauses.append((stage.start, stage.start - end))
            end = max(end, stage.start + stage.seconds)
        self.seconds = max(self._busy_until(end), _ROUNDING_SECONDS)

    def position(self, moment: float) -> float:
        return self._busy_until(moment) / self.seconds

    def ticks(self) -> list[tuple[float, str]]:
        least = self.seconds / _MOST_TICKS
        magnitude = 10 ** math.floor(math.log10(least))
        step = next(factor * magnitude for factor in (1, 2, 5, 10) if factor * magnitude >= least)
        moments = (number * step for number in range(math.ceil(self.seconds / step)))
        return [(moment / self.seconds, f"{moment:,g} s") for moment in moments]

    def _busy_until(self, moment: float) -> float:
        return moment - sum(seconds for ended, seconds in self._pauses if ended <= moment)


def _spans(stage: StageTiming, axis: _Axis) -> tuple[Span, list[Span]]:
    whole = Span(stage, axis.position(stage.start), stage.seconds / axis.seconds)
    steps, left = [], whole.left
    for step in stage.steps:
        width = min(step.seconds / axis.seconds, whole.left + whole.width - left)  # rounded, they may not fit
        if step.share >= _SMALLEST_STEP_SHARE:
            steps.append(Span(step, left, width))
        left += width
    return whole, steps


def _in_lanes(writes: Sequence[Request]) -> Iterator[tuple[Request, int]]:
    ends: dict[int, float] = {}
    for write in writes:
        lane = next((lane for lane, end in ends.items() if end <= write.start + _ROUNDING_SECONDS), len(ends))
        ends[lane] = write.start + write.seconds
        yield write, lane


def _fate(write: Request) -> Fate:
    return "succeeded" if was_taken(write.status) else "throttled" if write.status == 429 else "failed"
