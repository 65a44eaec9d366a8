"""Draws on an iterator ahead of its consumer, so that the work which each item starts can overlap."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Lookahead(Iterator[Item], Generic[Item]):
    """The same items in the same order. It draws the first ones at once, and holds items until they weigh `most`."""

    def __init__(self, items: Iterable[Item], most: int, weight_of: Callable[[Item], int] = lambda _: 1) -> None:
        self._items, self._room, self._weight_of = iter(items), most, weight_of
        self._held: deque[tuple[Item, int]] = deque()
        self._fill()

    def __next__(self) -> Item:
        self._fill()
        if not self._held:
            return next(self._items)
        item, weight = self._held.popleft()
        self._room += weight
        return item

    def _fill(self) -> None:
        for item in self._items if self._room > 0 else ():
            self._held.append((item, weight := self._weight_of(item)))
            self._room -= weight
            if self._room <= 0:
                break
