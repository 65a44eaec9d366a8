"""When to send probes, and how many."""

from statistics import fmean

_SPREAD = 1.4  # a probe that takes longer than this, against what is expected, has waited
_PROBES_THAT_CALIBRATE = 5
_WAVE_GROWTH = 4
_ROUNDS_OF_REST = (1.5, 16)


class Probing:
    """Probes go out in waves. A wave that finds free slots is followed by a larger one, and any other by a rest."""

    def __init__(self) -> None:
        self.to_offer = self.out = self.quick = 0
        self.limit_before = 0
        self._size, self._slow, self._next_wave = 1, 0, 0.0
        self._steady_limit, self._steady_since = 0, 0.0
        self._first_excesses: list[float] = []

    def is_due(self, now: float) -> bool:
        return not self.out and now >= self._next_wave

    def start_one(self, limit: int, most: int) -> None:
        if not self.out and not self.to_offer:
            self.to_offer, self.limit_before = min(self._size, most - limit), limit
            self.quick = self._slow = 0
        self.to_offer -= 1
        self.out += 1

    def is_quick(self, excess: float, as_quick_as_larger_ones: bool) -> bool:
        """`excess` is the probe's time divided by the expected time. The first probes calibrate that expectation."""
        if as_quick_as_larger_ones and len(self._first_excesses) < _PROBES_THAT_CALIBRATE:
            self._first_excesses.append(excess)
        return excess < _SPREAD * max(fmean(self._first_excesses or [1]), 1)

    def end_one(self, quick: bool, limit: int, now: float, round_seconds: float) -> None:
        self.out, self.to_offer = self.out - 1, 0
        self.quick, self._slow = self.quick + quick, self._slow + (not quick)
        if self.out:
            return
        if self._slow > self.quick // 3:
            if limit != self._steady_limit:
                self._steady_limit, self._steady_since = limit, now
            self._rest(limit, now, round_seconds, now - self._steady_since)
        elif limit > self.limit_before:
            self._size, self._next_wave = min(self._size * _WAVE_GROWTH, limit), now
        else:  # our own requests ended meanwhile, so the wave proved nothing
            self._size, self._next_wave = min(self._size * 2, limit), now + round_seconds / 4

    def narrowed(self, limit: int, now: float, round_seconds: float) -> None:
        """A probe that is still out may have taken the slot of the request that was turned away."""
        self.limit_before, self._slow = min(self.limit_before, limit), self._slow + self.out
        self._rest(limit, now, round_seconds, 0)

    def _rest(self, limit: int, now: float, round_seconds: float, steady_seconds: float) -> None:
        """The longer the limit has held, the longer the rest."""
        fewest, most = (rounds * round_seconds for rounds in _ROUNDS_OF_REST)
        self.to_offer, self._size = 0, max(limit // 8, 1)
        self._next_wave = now + min(max(steady_seconds / 2, fewest), most)
