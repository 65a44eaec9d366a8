"""What our runs have really done to each record, allowing for runs that were killed or undone."""

from collections.abc import Sequence

import msgspec

from osdu_ingest.history.history import EventNote, History
from osdu_ingest.history.journal import RunStart, record_in
from osdu_ingest.platform.storage import StoredRecord
from osdu_ingest.stages.save.baseline import has_landed


class Trails:
    """A record's trail is its events, oldest first. An event's `order` tells which run it belongs to."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.run_of: dict[int, str] = dict(history.query("SELECT ord, run FROM segments"))
        self.undoes: dict[str, str | None] = dict.fromkeys(self.run_of.values())
        self.name_of = dict(self.undoes)
        for run, text in history.query("SELECT id, start FROM runs"):
            start = msgspec.json.decode(text, type=RunStart)
            self.undoes[run], self.name_of[run] = start.undoes, start.options.get("name")

    def landed(self, trail: Sequence[EventNote], stored: StoredRecord | None) -> list[EventNote]:
        """The events that took effect. For one without an answer, the next event or the stored record shows it."""
        landed: list[EventNote] = []
        successor: EventNote | None = None
        for note in reversed(trail):
            if note.ending == "done" or self._shows(note, successor, stored):
                landed.append(note)
                successor = successor if note.action == "adopt" else note
        return landed[::-1]

    def standing(self, orders: Sequence[int]) -> set[int]:
        """The orders that no later one among them undoes. An undo that was itself undone does not count."""
        standing, undone = set(), set[str | None]()
        for order in reversed(orders):
            if (run := self.run_of[order]) not in undone:
                standing.add(order)
                undone.add(self.undoes[run])
        return standing

    def _shows(self, note: EventNote, successor: EventNote | None, stored: StoredRecord | None) -> bool:
        content, version = (stored.content(), stored.version) if stored else (None, None)
        if successor:
            found = self.history.event(successor)
            content, version = record_in(found.before), found.version_before
        if note.action == "delete":
            return version is None
        return version is not None and has_landed(self.history.event(note), content or {}, version)
