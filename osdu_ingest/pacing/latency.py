"""Finds out whether slow replies mean that our requests are queuing, or that the platform itself is slow."""

from math import sqrt
from statistics import fmean, stdev

_TOLERANCE = 1.12
_STANDARD_ERRORS = 1.5
_FEWEST_SAMPLES = 4
_ROUNDS_KEPT = 3
_TELLING_SHARE = 0.67  # the effect of a smaller step down would be lost in the noise


class LatencyWatch:
    """Judges whole rounds of replies by their mean pace, in seconds a record.

    A slow round is only a suspicion. If fewer requests at once are no quicker, the platform has slowed down by itself.
    """

    def __init__(self) -> None:
        self.unloaded_pace = 0.0  # 0 until a request has been answered
        self.recent_pace = 0.0
        self.found_queue = False
        self._paces: list[float] = []
        self._suspicion: tuple[int, float] | None = None  # the limit before it was lowered, and the pace there

    def restart(self) -> None:
        """The limit has changed for another reason, so earlier replies no longer tell about it."""
        self._paces, self._suspicion = [], None

    @property
    def testing(self) -> bool:
        return self._suspicion is not None

    def limit_after(self, pace: float, limit: int) -> int:
        """The limit to go on with, after one more reply to a request that was sent under this one."""
        round_size = max(limit, _FEWEST_SAMPLES)
        paces = self._paces = [*self._paces[-_ROUNDS_KEPT * round_size :], pace]
        if len(paces) < round_size:
            return limit
        mean = self.recent_pace = fmean(paces[-round_size:])
        slow = next((fmean(some) for some in (paces[-round_size:], paces) if self._is_slow(some)), None)
        if slow and self._suspicion and limit <= _TELLING_SHARE * self._suspicion[0]:
            (limit_before, pace_before), self._suspicion = self._suspicion, None
            if mean > pace_before * (1 + limit / limit_before) / 2:
                self.unloaded_pace, self._paces = fmean([mean, pace_before]), []
                return limit_before
            self.found_queue = True
        if slow is None or limit == 1:
            self.found_queue |= self.testing and slow is None
            self._suspicion = None
            weight = 0.5 if mean < self.unloaded_pace or limit == 1 else 0.05
            self.unloaded_pace += (mean - self.unloaded_pace) * weight / round_size
            return limit
        self._paces, self._suspicion = [], self._suspicion or (limit, slow)
        return max(min(round(limit * self.unloaded_pace / slow), limit - 1), limit // 3, 1)

    def _is_slow(self, paces: list[float]) -> bool:
        return fmean(paces) > self.unloaded_pace * _TOLERANCE + _STANDARD_ERRORS * stdev(paces) / sqrt(len(paces))
