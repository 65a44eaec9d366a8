"""Divides items into batches of about equal size or weight."""

import heapq
from collections.abc import Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def evenly(items: Sequence[Item], most: int) -> Iterator[Sequence[Item]]:
    """The fewest batches that have at most `most` items each. They are all about the same size."""
    count = -(-len(items) // most)
    return (items[len(items) * number // count : len(items) * (number + 1) // count] for number in range(count))


def balanced(weights: Sequence[int], count: int) -> list[list[int]]:
    """The positions of the weights, in `count` groups of about equal weight. Each group has its heaviest first."""
    groups: list[list[int]] = [[] for _ in range(count)]
    totals = [(0, group) for group in range(count)]
    for position in sorted(range(len(weights)), key=lambda position: -weights[position]):
        total, lightest = totals[0]
        groups[lightest].append(position)
        heapq.heapreplace(totals, (total + weights[position], lightest))
    return groups
