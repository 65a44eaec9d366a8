"""Answers questions about earlier runs."""

import hashlib
import re
import sqlite3
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

import msgspec

from osdu_ingest.common.json_text import encode
from osdu_ingest.common.locations import locate
from osdu_ingest.errors import HistoryError
from osdu_ingest.history.index import Index
from osdu_ingest.history.journal import Action, Ending, Event, Journal
from osdu_ingest.history.tables import insert
from osdu_ingest.settings import PlatformSettings, from_environment

_EVENTS = """
    SELECT id, ord, action, is_new, digest, ending, version FROM events AS event
    WHERE id IN (SELECT value FROM json_each(?)) AND ending IS NOT 'refused' {} ORDER BY id, ord
"""
_SINCE_LAST_DONE = "AND ord >= coalesce((SELECT max(ord) FROM events WHERE id = event.id AND ending = 'done'), 0)"
_CONTENTS = """
    SELECT CAST(group_concat('[' || wanted.key || ',' || event || ']') AS BLOB) FROM json_each(?) AS wanted
    CROSS JOIN contents ON ord = json_extract(wanted.value, '$[0]') AND contents.id = json_extract(wanted.value, '$[1]')
"""


class EventNote(NamedTuple):
    """An event without its content."""

    id: str
    order: int
    action: Action
    is_new: bool  # the platform did not hold the record before
    digest: bytes | None  # of what the source said
    ending: Ending | None  # None if the run was stopped before it knew
    version: int | None


class History:
    """The history of one partition of one platform, as it was at the first query. Any thread may use it."""

    def __init__(self, root: Path, settings: PlatformSettings) -> None:
        self.folder = root / _platform_name(settings) / settings.partition.lower().replace(".", "%2E")
        self.journal, self.saved_index = Journal(self.folder / "journal"), self.folder / "index.zip"
        self._lock, self._resources = threading.RLock(), ExitStack()
        self._index: Index | None = None
        self._copying: Future[Index] | None = None
        self._unpacked: set[int] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        with self._lock, self._resources:
            if self._copying:
                wait([self._copying])  # its scratch folder is about to be removed
            if self._index and not error_type:
                self._index.save_with_own_writes()

    def prepare(self) -> None:
        """Copy the saved index in the background, so that the first query need not wait for that."""
        copier = ThreadPoolExecutor(1)
        self._copying = copier.submit(self._copy_index)
        copier.shutdown(wait=False)

    def query(self, statement: str, *values: Any) -> list[Any]:
        """The rows that an SQL statement finds in the index. Like all methods here, it raises HistoryError."""
        with self._opened() as index:
            return index.execute(statement, values).fetchall()

    def latest_order(self) -> int:
        return int(max(self.query("SELECT max(ord) FROM segments")[0][0] or 0, self.journal.last_written))

    def latest(self, ids: Sequence[str]) -> dict[str, list[EventNote]]:
        """For each id that it knows, the last event that is known to be done and any later ones, oldest first."""
        return self._notes(ids, _SINCE_LAST_DONE)

    def trails(self, ids: Sequence[str]) -> dict[str, list[EventNote]]:
        """For each id, all its events that Storage did not refuse, oldest first."""
        return {record_id: [] for record_id in ids} | self._notes(ids, "")

    def event(self, note: EventNote) -> Event:
        return self.events([note])[0]

    def events(self, notes: Sequence[EventNote]) -> list[Event]:
        """This is far quicker than one call for each, since each query must win back the GIL."""
        keys = [(note.order, note.id) for note in notes]
        self.fetch_ahead(notes)
        ((text,),) = self.query(_CONTENTS, encode(keys).decode())
        found = dict(msgspec.json.decode(b"[%b]" % (text or b""), type=list[tuple[int, Event]]))
        return [found[position] for position in range(len(keys))]

    def fetch_ahead(self, notes: Iterable[EventNote]) -> None:
        """Read the segments that hold these events, so that a later call of `events` is quick."""
        for order in sorted({note.order for note in notes}):
            with self._opened() as index:
                if order not in self._unpacked:
                    self._unpack(index, order)

    def events_at(self, order: int) -> list[Event]:
        """The events of one segment, read from the journal. This is quickest when going through it in order."""
        names = self.query("SELECT name FROM segments WHERE ord = ?", order)
        return [event for (name,) in names for event in self.journal.read(name).events]

    def _notes(self, ids: Sequence[str], condition: str) -> dict[str, list[EventNote]]:
        found: dict[str, list[EventNote]] = {}
        for row in self.query(_EVENTS.format(condition), encode(ids).decode()):
            found.setdefault(row[0], []).append(EventNote._make(row))
        return found

    def _unpack(self, index: sqlite3.Connection, order: int) -> None:
        """Each segment is fetched once, in whatever order its records are asked for."""
        insert(index, "contents", [(order, event.id, encode(event)) for event in self.events_at(order)])
        self._unpacked.add(order)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock:
                self._index = self._index or self._open_index()
                yield self._index.database
        except (sqlite3.Error, OSError) as error:
            raise HistoryError(f"The history cannot be indexed in {tempfile.gettempdir()}: {error}.") from None

    def _open_index(self) -> Index:
        copying, self._copying = self._copying, None
        index = copying.result() if copying else self._copy_index()
        index.catch_up()
        # The table is temporary so that the records' content stays out of the saved index.
        index.database.execute("CREATE TEMP TABLE contents (ord INTEGER, id TEXT, event BLOB, UNIQUE (ord, id))")
        self.journal.on_written = index.own_writes.add
        return index

    def _copy_index(self) -> Index:
        scratch = self._resources.enter_context(tempfile.TemporaryDirectory(prefix="osdu-ingest-"))
        return self._resources.enter_context(closing(Index(self.journal, self.saved_index, Path(scratch))))


def history_root(given: str | Path | None = None) -> Path:
    """The place that the user named, here or in OSDU_HISTORY, or else one in their own state folder."""
    if location := given or from_environment("history"):
        return locate(location)
    from platformdirs import user_state_path

    return user_state_path("osdu-ingest", appauthor=False) / "history"


def _platform_name(settings: PlatformSettings) -> str:
    address = urlsplit(settings.url_of("storage"))
    port = "" if address.port in (None, 80, 443) else address.port
    exact = hashlib.sha256(f"{address.hostname}:{port}{address.path}".encode()).hexdigest()[:12]
    return f"{re.sub(r'[^a-z0-9.-]', '_', address.hostname or '')[:80]}-{exact}"
