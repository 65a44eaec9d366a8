"""The work folder, through which one stage hands a load to the next.

Validation writes a *part*: the records' text and their entries, named by the digest of both. The later
stages' files are named by the digest of the parts that they were made from, so files from an attempt
with other input are never picked up.
"""

import hashlib
import threading
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeVar

import msgspec

from osdu_ingest.common.garbage import rare_garbage_collection
from osdu_ingest.common.json_text import encode
from osdu_ingest.common.locations import locate, open_locally
from osdu_ingest.common.writing import Spool, write_atomically
from osdu_ingest.errors import UsageError
from osdu_ingest.records.finding_pool import FindingPool
from osdu_ingest.records.findings import LONGEST_TEXT, shortened
from osdu_ingest.state.entry_columns import EntryColumns
from osdu_ingest.state.joining import append_state
from osdu_ingest.state.load import Entry, Load, State
from osdu_ingest.state.renames import rename_entries, renamed_text
from osdu_ingest.state.stages import Stage

Shared = TypeVar("Shared")

_FORMAT = b"osdu-ingest work files 3"
_RECORDS_PER_LINE = 5000
_READ_THROUGH_GAP = 32 * 1024


class WorkFolder:
    """Reads and writes the files of one load."""

    def __init__(self, location: str | Path) -> None:
        self.path = locate(location)

    def read(self, parts: Sequence[str], after: Stage) -> Load:
        """The load as a stage left it."""
        load = Load(list(parts), state=self.read_state(parts, after))
        known: dict[Any, Any] = {}
        with rare_garbage_collection():
            for number, part in enumerate(parts):
                for entries in self._read_entries(part, number, known):
                    load.entries += entries
            rename_entries(load.entries, load.state.renames)
        return load

    def read_state(self, parts: Sequence[str], after: Stage) -> State:
        if after is not Stage.VALIDATE:
            return self._read_state(_state_name(parts, after))
        state = State()
        for part in parts:
            append_state(state, self._read_state(_state_name([part], after)))
        return state

    def latest_stage(self, parts: Sequence[str]) -> Stage:
        ran = (stage for stage in reversed(Stage) if (self.path / _state_name(parts, stage)).exists())
        return next(ran, Stage.VALIDATE)

    def read_latest(self, parts: Sequence[str]) -> Load:
        """The load as the furthest stage that ran left it."""
        return self.read(parts, self.latest_stage(parts))

    def write(self, load: Load, stage: Stage) -> None:
        with write_atomically(self.path / _state_name(load.parts, stage)) as file:
            file.writelines(_state_lines(load.state))

    def forget(self, parts: Sequence[str], *stages: Stage) -> None:
        for stage in stages:
            if (path := self.path / _state_name(parts, stage)).exists():
                path.unlink()

    def open(self, name: str) -> IO[bytes]:
        try:
            return open_locally(self.path / name)
        except FileNotFoundError:
            raise UsageError(
                f"The work folder {self.path} lacks {name}. If tasks run on separate machines, give them one shared "
                "work folder. If the files have expired or the input has changed, run the earlier tasks again."
            ) from None

    def _read_state(self, name: str) -> State:
        share = FindingPool().share
        with self.open(name) as lines:
            state = msgspec.json.decode(next(lines), type=State)
            for line in lines:
                more = msgspec.json.decode(line, type=State)
                state.findings |= {index: share(findings) for index, findings in more.findings.items()}
                state.warnings |= {index: share(warnings) for index, warnings in more.warnings.items()}
                state.changes |= more.changes
        return state

    def _read_entries(self, part: str, number: int, known: dict[Any, Any]) -> Iterator[Iterator[Entry]]:
        with self.open(f"{part}.entries.jsonl") as lines:
            for line in lines:
                yield msgspec.json.decode(line, type=EntryColumns).entries(number, known)


class Interner(dict[Any, Any]):
    """Makes equal values one object. Kinds, places and references repeat, and would else fill the memory."""

    def __missing__(self, value: Shared) -> Shared:
        self[value] = value
        return value

    def entry(self, entry: Entry) -> Entry:
        if len(entry.section) > LONGEST_TEXT:  # the name of an unknown section can have any length
            entry.section = shortened(entry.section)
        entry.kind, entry.section, entry.legal_tags = self[entry.kind], self[entry.section], self[entry.legal_tags]
        entry.references = tuple(map(self.__getitem__, entry.references))
        return entry


class PartWriter(Spool):
    """Writes the records that one validation has read."""

    def __init__(self, work: WorkFolder) -> None:
        super().__init__(work.path)
        self._work = work
        self._digest = hashlib.sha256(_FORMAT)
        self._size = 0

    def append(self, text: bytes) -> int:
        """Keep a record's text, and return its offset."""
        offset = self._size
        self._size += self.file.write(text) + self.file.write(b"\n")
        self._digest.update(text)
        return offset

    def finish(self, load: Load) -> str:
        """Publish the part, and return its name."""
        with Spool(self._work.path) as index:
            for start in range(0, len(load.entries), _RECORDS_PER_LINE):
                line = encode(EntryColumns.of(load.entries[start : start + _RECORDS_PER_LINE]))
                self._digest.update(line)
                index.file.writelines([line, b"\n"])
            for line in _state_lines(msgspec.structs.replace(load.state, measures=[])):
                self._digest.update(line)
            part = self._digest.hexdigest()[:32]
            self.publish(f"{part}.records.jsonl")
            index.publish(f"{part}.entries.jsonl")
        return part


class RecordTexts:
    """Reads records' text back by index, from any thread, with the ids that corrections keep."""

    def __init__(self, work: WorkFolder, load: Load) -> None:
        self._work, self._load = work, load
        self._files: dict[int, IO[bytes]] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> "RecordTexts":
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            for file in self._files.values():
                file.close()

    def one(self, index: int) -> bytes:
        entry = self._load.entries[index]
        return self._read(entry.part, entry.offset, entry.size)

    def many(self, indexes: Sequence[int]) -> dict[int, bytes]:
        # Neighbours are read together: each system call gives up the GIL, and winning it back is slow.
        entries = self._load.entries
        runs: list[list[int]] = []
        part = end = -1
        for index in sorted(indexes):
            entry = entries[index]
            if entry.part != part or entry.offset - end > _READ_THROUGH_GAP:
                runs.append([])
            runs[-1].append(index)
            part, end = entry.part, entry.offset + entry.size
        texts = {}
        for run in runs:
            first, last = entries[run[0]], entries[run[-1]]
            block = self._read(first.part, first.offset, last.offset + last.size - first.offset)
            for index in run:
                start = entries[index].offset - first.offset
                texts[index] = block[start : start + entries[index].size]
        return texts

    def _read(self, part: int, offset: int, size: int) -> bytes:
        with self._lock:
            if part not in self._files:
                self._files[part] = self._work.open(f"{self._load.parts[part]}.records.jsonl")
            self._files[part].seek(offset)
            text = self._files[part].read(size)
        return renamed_text(text, self._load.state.renames)


def name_of(parts: Sequence[str]) -> str:
    """Starts the name of each file that is made from these parts."""
    return hashlib.sha256(encode(parts)).hexdigest()[:32]


def _state_name(parts: Sequence[str], stage: Stage) -> str:
    return f"{name_of(parts)}.{stage.folder}.json"


def _state_lines(state: State) -> Iterator[bytes]:
    """Findings, warnings and changes follow the rest a few at a time, since their text can be very large."""
    yield encode(msgspec.structs.replace(state, findings={}, warnings={}, changes={})) + b"\n"
    for name, by_index in (("findings", state.findings), ("warnings", state.warnings), ("changes", state.changes)):
        items = iter(by_index.items())
        while some := dict(islice(items, _RECORDS_PER_LINE)):
            yield encode({name: some}) + b"\n"
