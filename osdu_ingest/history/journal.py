"""The history's files. This is a stored format: a field may be added, but never changed or removed.

A file is one *segment*, as gzipped JSON. It appears whole or not at all and never changes, so runs need no locks and
an object store serves as well as a disk.
"""

import gzip
import secrets
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Raw

from osdu_ingest.common.json_text import decode, encode
from osdu_ingest.common.locations import cause_of, entries_of
from osdu_ingest.common.writing import write_atomically
from osdu_ingest.errors import HistoryError
from osdu_ingest.history.claims import Claim
from osdu_ingest.history.keys import KeyedManifest
from osdu_ingest.history.names import Membership
from osdu_ingest.records.merging import inheriting
from osdu_ingest.records.references import Record
from osdu_ingest.state.load import InputFile

FORMAT = 1
NOTHING = Raw(b"null")

Action = Literal["write", "delete", "adopt"]
"""To adopt is to note what the source says of a record that needed no write."""
Ending = Literal["done", "refused", "unindexed"]
"""After `unindexed`, Storage may hold the write without having told Search."""

_SUFFIX = ".json.gz"


class RunStart(msgspec.Struct, kw_only=True, omit_defaults=True):
    """Who started a run, when, and with what."""

    started: float  # seconds since the epoch
    user: str
    origin: str  # the machine, or the DAG run
    options: dict[str, Any] = {}
    inputs: list[InputFile] = []
    undoes: str | None = None  # the id of a run


class RunEnd(msgspec.Struct, kw_only=True, omit_defaults=True):
    """How a run ended. One that was killed has none."""

    ended: float
    status: str
    counts: dict[str, int]
    late_seconds: float = 0  # for how long after the end a write that got no answer may still land


class Event(msgspec.Struct, kw_only=True, omit_defaults=True, gc=False):
    """What a run set out to do to one record. It is in the journal before the request goes out."""

    id: str
    action: Action = "write"
    place: str = ""
    source: Raw = NOTHING  # what the source said
    merged: Raw = NOTHING  # what was sent, where that differs from the source
    inherited: dict[str, list[str]] | None = None  # the legal tags and countries that Storage adds from its parents
    before: Raw = NOTHING  # the whole record, since Storage keeps versions of `data` and `meta` only
    version_before: int | None = None

    @property
    def sent(self) -> Raw:
        return self.source if self.merged == NOTHING else self.merged

    @property
    def content(self) -> bytes:
        """The record that the request stores or deletes."""
        return bytes(self.before if self.action == "delete" else self.sent)

    def as_stored(self) -> Record | None:
        """The record that the event leaves on the platform, or None after a delete."""
        sent = record_in(self.sent)
        return None if sent is None else inheriting(sent, self.inherited)


class Result(msgspec.Struct, array_like=True):
    """How some events of the segment with this `order` ended, with the version that Storage gave each record."""

    order: int
    ending: Ending
    versions: dict[str, int | None]


class Segment(msgspec.Struct, kw_only=True, omit_defaults=True):
    """One file of the journal: what a run had gathered since its last one."""

    format: int
    run: str
    order: int  # nanoseconds since the epoch, and later than every segment that its run knew of
    start: RunStart | None = None
    events: list[Event] = []
    results: list[Result] = []
    membership: Membership | None = None
    claim: Claim | None = None
    keyed: list[KeyedManifest] = []
    end: RunEnd | None = None

    @property
    def other_parts(self) -> list[Membership | Claim | KeyedManifest]:
        """What it holds besides a run's start, events, results and end."""
        return [part for part in (self.membership, self.claim, *self.keyed) if part]


class _Header(msgspec.Struct):
    format: int


def record_in(text: Raw) -> Record | None:
    record: Record | None = decode(text)
    return record


class Journal:
    """The folder of one history's segments."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.last_written = 0  # the order of the latest segment that was written through this object
        self.on_written: Callable[[str, Segment], None] | None = None  # gets the file's name too

    def names(self) -> list[str]:
        """Oldest first."""
        try:
            return sorted(path.name for path in entries_of(self.folder) if path.name.endswith(_SUFFIX))
        except Exception as error:  # each store's library has errors of its own
            raise _unreachable("read", self.folder, error) from None

    def read(self, name: str) -> Segment:
        path = self.folder / name
        try:
            packed = path.read_bytes()
        except Exception as error:
            raise _unreachable("read", path, error) from None
        try:
            text = gzip.decompress(packed)
            if (found := msgspec.json.decode(text, type=_Header).format) > FORMAT:
                raise HistoryError(f"{path} has format {found}, which needs a newer osdu-ingest. Upgrade it.")
            return msgspec.json.decode(text, type=Segment)
        except (OSError, EOFError, zlib.error, ValueError) as error:
            raise HistoryError(
                f"The history file {path} is damaged ({error}). Restore it from a backup, or move it out of that "
                "folder to go on without the writes that it held."
            ) from None

    def write(self, segment: Segment) -> None:
        name = f"{segment.order:020}-{secrets.token_hex(4)}-{segment.run}{_SUFFIX}"
        packed = gzip.compress(encode(segment), compresslevel=1)
        try:
            with write_atomically(self.folder / name, durable=True) as file:
                file.write(packed)
        except Exception as error:
            raise _unreachable("written", self.folder, error) from None
        self.last_written = max(self.last_written, segment.order)
        if self.on_written:
            self.on_written(name, segment)


def _unreachable(what: str, path: Path, error: Exception) -> HistoryError:
    return HistoryError(
        f"The history at {path} cannot be {what} ({cause_of(error)}), and no record is written without it. "
        "Fix that, or choose another place with --history (in Airflow, with the setting [osdu] history)."
    )
