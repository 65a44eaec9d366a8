"""How many records one request may hold."""

from math import inf

_GROWTH = 2.5
_SHARE_OF_DEADLINE = 0.75  # leaves room for latency that varies
_ROUNDS_BEFORE_DOUBTING_A_DEADLINE = 40


class Sizing:
    """A larger size is tried by one request at a time, so that a gateway's deadline costs one batch and not all."""

    def __init__(self, first: int, most: int) -> None:
        self.size = self._first = min(first, most)  # for every request but the trial
        self._most = self.ceiling = most
        self._ceiling_until = inf
        self.deadline: float | None = None  # after how many seconds a request was cut off for being too large

    def trial_size(self, now: float) -> int:
        if now >= self._ceiling_until:
            self.ceiling, self._ceiling_until = self._most, inf
        return min(int(self.size * _GROWTH), self.ceiling)

    def passed(self, records: int) -> None:
        # Twice the first size takes a few seconds, which is far below any gateway's deadline.
        self.size = max(self.size, min(max(records, min(2 * records, 2 * self._first)), self.ceiling))

    def too_slow(self, records_in_time: float, seconds: float, now: float) -> None:
        """A request was cut off after `seconds`. With fewer than `records_in_time` records it would have passed."""
        self.ceiling = min(self.ceiling, max(int(_SHARE_OF_DEADLINE * records_in_time), 1))
        self._ceiling_until, self.deadline = now + _ROUNDS_BEFORE_DOUBTING_A_DEADLINE * seconds, seconds
        self.shrink(self.ceiling)

    def stumbled(self, records: int) -> None:
        """A request was cut off, though others of its size have passed."""
        self.shrink(max(records // 2, self._first))

    def shrink(self, size: int) -> None:
        """Lowers the size but not the ceiling, so the next trial may raise it again."""
        self.size = min(self.size, max(size, 1))
