"""What Search knows: the store as it was a while ago."""

import threading
import time
from typing import NamedTuple

from osdu_ingest.sandbox.settings import Settings
from osdu_ingest.sandbox.store import Entry, Store


class _Change(NamedTuple):
    rows: range
    made: float
    lag: float


class SearchIndex:
    """Shows each change after the lag. Raising the lag affects only later changes, so nothing disappears again."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings = settings
        self._store = store
        self._lock = threading.Lock()
        self._waiting: list[_Change] = []
        self._missed_rows: set[int] = set()

    def miss(self, entries: list[Entry]) -> None:
        """Hides these entries for good, as when Storage fails to tell the indexer of them."""
        self._missed_rows.update(entry.row for entry in entries)

    def delay(self, entries: list[Entry]) -> None:
        """Hides the entries of one write until the lag has passed."""
        rows = range(entries[0].row, entries[-1].row + 1)
        with self._lock:
            self._waiting = [*self._not_due(), _Change(rows, time.monotonic(), self._settings.index_lag)]

    def find(self, ids: list[str]) -> list[Entry]:
        with self._lock:
            waiting = self._waiting = self._not_due()
        found = []
        for record_id in ids:
            for entry in self._store.history(record_id):
                if entry.row not in self._missed_rows and not any(entry.row in change.rows for change in waiting):
                    found.append(entry)
                    break
        return [entry for entry in found if not entry.deleted]

    def _not_due(self) -> list[_Change]:
        now, lag = time.monotonic(), self._settings.index_lag
        return [change for change in self._waiting if now < change.made + min(change.lag, lag)]
