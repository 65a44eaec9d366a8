"""Decides which records go into the next write. It uses no threads and makes no calls."""

import heapq
from collections.abc import Callable, Container, Iterable, Mapping, Sequence

from osdu_ingest.common.graph import components, reverse
from osdu_ingest.platform.datasets import MAX_DATASETS_PER_REGISTRATION

_TO_WRITE, _TAKEN = 1, 2


class Schedule:
    """Schedules *units*. A unit is a single record, or a whole cycle of references under one record's index.

    Units with the longest chain of dependants go first, so that the end of a load is not one thin chain.
    """

    def __init__(
        self, count: int, indexes: Sequence[int], needs: Mapping[int, list[int]], parents: Mapping[int, list[int]]
    ) -> None:
        """`needs` are the records that each must go with or after, `parents` those that it must go strictly after."""
        self._count = count
        self._state = bytearray(count)
        self._unit_of: dict[int, int] = {}
        self._members: dict[int, list[int]] = {}  # of a cycle, those that need writing
        self._unread: dict[int, int] = {}
        unit_needs: dict[int, Iterable[int]] = {}
        self._blockers: dict[int, int] = {}
        in_order = []
        for members in components(needs):
            unit = members[0]
            in_order.append(unit)
            if len(members) > 1:
                self._unit_of |= dict.fromkeys(members, unit)
                self._members[unit], self._unread[unit] = [], len(members)
            if targets := {self._unit(target) for member in members for target in needs.get(member, ())} - {unit}:
                unit_needs[unit], self._blockers[unit] = tuple(targets), len(targets)
        self._dependants = reverse(unit_needs)
        self._parents: dict[int, set[int]] = {}
        for child, its_parents in parents.items():
            self._parents.setdefault(self._unit(child), set()).update(map(self._unit, its_parents))
        self._height: dict[int, int] = {}
        for unit in reversed(in_order):
            if unit in self._dependants:
                self._height[unit] = 1 + max(self._height.get(dependant, 0) for dependant in self._dependants[unit])
        self._ready: list[int] = []
        self.order = sorted(indexes, key=self.rank_of)
        self.untaken = 0  # records known to need writing

    @property
    def ready(self) -> int:
        return len(self._ready)

    def rank_of(self, index: int) -> int:
        return self._rank(self._unit(index))

    def note(self, index: int, needs_writing: bool) -> None:
        """Every record is noted once, when it has been compared with what is stored."""
        self.untaken += needs_writing
        unit = self._unit(index)
        if unit in self._members:
            if needs_writing:
                self._members[unit].append(index)
            self._unread[unit] -= 1
            if self._unread[unit]:
                return
            needs_writing = bool(self._members[unit])
        if not needs_writing:
            self._release(unit)
            return
        self._state[unit] = _TO_WRITE
        if not self._blockers.get(unit):
            heapq.heappush(self._ready, self._rank(unit))

    def take(
        self,
        most_ready: int,
        most_records: int,
        most_bytes: int,
        size_of: Callable[[int], int],
        with_files: Container[int] = (),
    ) -> list[int]:
        """A batch, each record after all that it needs: ready units, and dependants that wait for these alone.

        It has no more of the records `with_files` than one registration takes.
        """
        most_with_files = MAX_DATASETS_PER_REGISTRATION
        batch: list[int] = []
        taken: set[int] = set()
        freed: list[int] = []
        met: dict[int, int] = {}
        while True:
            heaps = [heap for heap in (freed, self._ready if most_ready else None) if heap]
            if not heaps:
                break
            heap = min(heaps, key=lambda heap: heap[0])
            unit = heap[0] % self._count
            members = self._members.get(unit) or [unit]
            most_bytes -= sum(map(size_of, members))
            most_with_files -= unit in with_files
            if batch and (len(batch) + len(members) > most_records or most_bytes < 0 or most_with_files < 0):
                break
            heapq.heappop(heap)
            most_ready -= heap is self._ready
            self._state[unit] = _TAKEN
            taken.add(unit)
            batch += members
            for dependant in self._dependants.get(unit, ()):
                met[dependant] = met.get(dependant, 0) + 1
                unblocked = met[dependant] == self._blockers[dependant] and self._state[dependant] == _TO_WRITE
                if unblocked and taken.isdisjoint(self._parents.get(dependant, ())):
                    heapq.heappush(freed, self._rank(dependant))
        self.untaken -= len(batch)
        return batch

    def finish(self, batch: Iterable[int]) -> None:
        """Every record of the batch has its outcome, so its dependants may go."""
        for unit in {self._unit(index) for index in batch}:
            self._release(unit)

    def _release(self, unit: int) -> None:
        for dependant in self._dependants.get(unit, ()):
            self._blockers[dependant] -= 1
            if not self._blockers[dependant] and self._state[dependant] == _TO_WRITE:
                heapq.heappush(self._ready, self._rank(dependant))

    def _unit(self, index: int) -> int:
        return self._unit_of.get(index, index)

    def _rank(self, unit: int) -> int:
        # One integer is smaller and quicker to compare than a pair. The unit is its remainder.
        return unit - self._height.get(unit, 0) * self._count
