"""Keeps the garbage collector from walking parsed JSON, which has no cycles, again and again."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_lock = threading.Lock()
_thresholds_before: list[tuple[int, int, int]] = []  # one for each open block, of which the first is the host's own


@contextmanager
def rare_garbage_collection() -> Iterator[None]:
    """Blocks may overlap in several threads. The last one to end restores the settings."""
    with _lock:
        _thresholds_before.append(gc.get_threshold())
        gc.set_threshold(200_000, *gc.get_threshold()[1:])
    try:
        yield
    finally:
        with _lock:
            gc.set_threshold(*_thresholds_before.pop())
