"""What Search knows: the store as it was a while ago."""

import time
from collections import deque
from typing import NamedTuple

from osdu_ingest.sandbox.settings import Settings
from osdu_ingest.sandbox.store import Entry, Store


class _Change(NamedTuple):
    rows: range
    made: float
    lag: float


class SearchIndex:
    """A raised lag holds for later changes only, and a lowered one for all: Search never forgets what it has seen."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self._waiting: deque[_Change] = deque()

    def delay(self, entries: int) -> None:
        """Hides the store's newest entries until the lag has passed."""
        self._catch_up()
        end = self._store.last_row + 1
        self._waiting.append(_Change(range(end - entries, end), time.monotonic(), self._settings.index_lag))

    def find(self, ids: list[str]) -> list[Entry]:
        self._catch_up()
        hidden = [change.rows for change in list(self._waiting) if not self._is_due(change)]
        found = []
        for record_id in ids:
            for entry in self._store.history(record_id):
                if not any(entry.row in rows for rows in hidden):
                    found.append(entry)
                    break
        return [entry for entry in found if not entry.deleted]

    def _catch_up(self) -> None:
        while self._waiting and self._is_due(self._waiting[0]):
            self._waiting.popleft()

    def _is_due(self, change: _Change) -> bool:
        return change.made + min(change.lag, self._settings.index_lag) <= time.monotonic()
