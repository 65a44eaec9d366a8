"""A history that knows all that the real one does, and keeps what is added to it in a scratch folder."""

import shutil
from contextlib import suppress
from pathlib import Path

from osdu_ingest.common.writing import write_atomically
from osdu_ingest.history.history import History
from osdu_ingest.history.journal import Journal, Segment
from osdu_ingest.settings import PlatformSettings


class RehearsedHistory(History):
    """All that share a scratch folder see each other's runs."""

    def __init__(self, root: Path, scratch: Path, settings: PlatformSettings) -> None:
        super().__init__(scratch, settings)
        real = History(root, settings)
        self.journal = _LayeredJournal(self.journal.folder, real.journal)
        if not self.saved_index.exists():
            # Without it, the index is made from the journal.
            with suppress(Exception), real.saved_index.open("rb") as index, write_atomically(self.saved_index) as copy:
                shutil.copyfileobj(index, copy)


class _LayeredJournal(Journal):
    def __init__(self, folder: Path, real: Journal) -> None:
        super().__init__(folder)
        self._real = real

    def names(self) -> list[str]:
        return sorted([*self._real.names(), *super().names()])

    def read(self, name: str) -> Segment:
        return super().read(name) if (self.folder / name).exists() else self._real.read(name)
