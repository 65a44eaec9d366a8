"""Learns how much of a registration's time goes into copying files, during which it takes no slot of Storage."""

from statistics import fmean

_SAMPLES = 8
_STEP = 0.01
_MOST = 0.5
_SLOW = 1.3


class Copying:
    """`share` starts at 0, since some providers copy nothing. It grows until Storage refuses or queues a write."""

    def __init__(self) -> None:
        self.share = 0.0
        self._first_seconds: list[float] = []

    def answered(self, seconds: float) -> None:
        """Takes the time of a full registration."""
        if len(self._first_seconds) < _SAMPLES:
            self._first_seconds.append(seconds)
        elif seconds > _SLOW * fmean(self._first_seconds):
            self.overdid()
        else:
            self.share = min(self.share + _STEP, _MOST)

    def overdid(self) -> None:
        self.share *= 0.8
