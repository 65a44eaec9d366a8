"""Lets a load go on when Search or Legal fails. Storage can answer the same questions, only more slowly."""

import logging
import threading
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from osdu_ingest.errors import PlatformError

log = logging.getLogger(__name__)

Answer = TypeVar("Answer")


class Dispensable(Generic[Answer]):
    """Asks a service until it first fails. It then adds one note to the load, and gives empty answers."""

    def __init__(self, ask: Callable[[Sequence[str]], dict[str, Answer]], consequence: str, notes: list[str]) -> None:
        self._ask, self._consequence, self._notes = ask, consequence, notes
        self._failed = False
        self._lock = threading.Lock()

    def __call__(self, names: Sequence[str]) -> dict[str, Answer]:
        try:
            return {} if self._failed else self._ask(names)
        except PlatformError as error:
            with self._lock:
                if not self._failed:
                    self._failed = True
                    self._notes.append(f"{self._consequence} {error}")
                    log.warning("%s", self._notes[-1])
            return {}
