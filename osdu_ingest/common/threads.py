"""Threads that let go at once when a stage fails or is interrupted."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, TypeVar

Item = TypeVar("Item")


class Pool(ThreadPoolExecutor):
    """Does not wait for its threads on leaving its `with` block, since their calls may hang."""

    def __exit__(self, *_: object) -> Literal[False]:
        self.shutdown(wait=False, cancel_futures=True)
        return False


def evenly(items: Sequence[Item], most: int) -> Iterator[Sequence[Item]]:
    """As few batches of at most `most` as there can be, all of about one size."""
    count = -(-len(items) // most)
    return (items[len(items) * number // count : len(items) * (number + 1) // count] for number in range(count))
