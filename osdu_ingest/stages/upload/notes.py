"""Notes in the work folder on which files wait in the platform's staging area."""

import hashlib
import time
from collections.abc import Iterable, Sequence

import msgspec

from osdu_ingest.stages.upload.parcels import Parcel
from osdu_ingest.state.slips import Slips
from osdu_ingest.state.work_folder import WorkFolder

_SECONDS_TRUSTED = 12 * 3600  # platforms clear their staging areas after about a day


class Note(msgspec.Struct, frozen=True):
    """Says that a dataset's files were uploaded to `source`. That is the path to register, and is not a secret."""

    id: str
    checksum: str
    source: str
    time: float  # when sending began, in seconds since the epoch


class _Page(msgspec.Struct):
    sent: Sequence[Note] = ()
    spent: Sequence[str] = ()  # sources that must not be registered again


class Notes:
    """The notes of one DAG run on one platform."""

    def __init__(self, work: WorkFolder, platform_url: str) -> None:
        self._pages = Slips(work, f"{hashlib.sha256(platform_url.encode()).hexdigest()[:32]}.sent", _Page)

    def staged(self, parcels: Iterable[Parcel]) -> dict[str, str]:
        """By dataset id, the source of each parcel that need not be sent again."""
        pages, oldest = self._pages.read(), time.time() - _SECONDS_TRUSTED
        spent = {source for page in pages for source in page.spent}
        notes = [note for page in pages for note in page.sent if note.time > oldest and note.source not in spent]
        sources = {(note.id, note.checksum): note.source for note in sorted(notes, key=lambda note: note.time)}
        return {each.id: source for each in parcels if (source := sources.get((each.id, each.checksum)))}

    def unsent(self, parcels: Sequence[Parcel]) -> list[Parcel]:
        staged = self.staged(parcels)
        return [parcel for parcel in parcels if parcel.id not in staged]

    def add(self, notes: Sequence[Note]) -> None:
        if notes:
            self._pages.add(_Page(sent=notes))

    def spend(self, sources: Sequence[str]) -> None:
        if sources:
            self._pages.add(_Page(spent=sources))
