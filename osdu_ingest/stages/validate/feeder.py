"""Turns sources into drafts for the checker. A file that turns out to be faulty is taken back whole."""

import hashlib
from collections.abc import Iterable
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple

from osdu_ingest.common.lookahead import Lookahead
from osdu_ingest.common.threads import Pool
from osdu_ingest.errors import PlatformError
from osdu_ingest.inputs.readers import Context, Reader, reader_for
from osdu_ingest.inputs.sources import Source
from osdu_ingest.inputs.trigger_bodies import judge_trigger
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.records.limits import MAX_DEPTH, MAX_FILE_BYTES, FileTooLarge
from osdu_ingest.stages.validate.attachments import BYTES_AHEAD, LEAST_BYTES_COUNTED, Attacher
from osdu_ingest.stages.validate.drafts import Draft, Drafter
from osdu_ingest.stages.validate.intake import Intake
from osdu_ingest.stages.validate.record_checker import RecordChecker
from osdu_ingest.stages.validate.surrogates import resolve_surrogates
from osdu_ingest.state.load import FileNote, InputFile
from osdu_ingest.state.meter import Meter, Step

_STAND_IN_PARTITION = "partition"


class _OpenFile(NamedTuple):
    reader: Reader
    sha256: Future[str]
    manifests: Iterable[Iterable[Draft]]


class SourceFeeder:
    """Reads each source, and hands its records to the checker as drafts."""

    def __init__(self, checker: RecordChecker, intake: Intake, hashers: Pool, meter: Meter) -> None:
        self._sources, options, partition, files, tables = intake
        self._hashers, self._attacher = hashers, Attacher(files, hashers) if files else None
        self._checker, self._partition, self._meter = checker, partition or _STAND_IN_PARTITION, meter
        self._drafter = Drafter(options, self._partition)
        placeholders = self._drafter.placeholders
        judge = partial(judge_trigger, options=options, partition=partition, placeholders=placeholders)
        self._context = Context(judge, placeholders, self._partition, tables, checker.field_types)
        self._state = checker.load.state
        self._bytes_done = self._bytes_total = 0

    def read(self) -> None:
        self._bytes_total = sum(source.size for source in self._sources)
        try:
            # Opening a manifest starts the hashing of its datasets' files, so several are opened ahead.
            files = Lookahead(map(self._open, self._sources), BYTES_AHEAD if self._attacher else 0, _weight_of)
            for source in self._sources:
                if note := self._feed(source, next(files)):
                    self._state.files.append(note)
                self._bytes_done += source.size
                self._report_progress(0)
        except PlatformError as error:  # each further source might wait the same outage out again
            self._state.outage = str(error)

    def _open(self, source: Source) -> _OpenFile | FileNote:
        if source.ignored_because:
            return FileNote(source.name, ignored_because=source.ignored_because)
        context = self._context._replace(tables=source.tables) if source.tables else self._context
        try:
            with self._meter.step(Step.READ_INPUT):
                reader = reader_for(source.name)(source.name, source.read(), context)
        except FileTooLarge:
            message = f"The file is larger than the limit of {MAX_FILE_BYTES:,} bytes."
            return _rejected(source.name, Code.LIMIT_EXCEEDED, message)
        except OSError as error:
            return _rejected(source.name, Code.UNREADABLE_FILE, f"The file cannot be read: {error.strerror or error}.")
        sha256 = self._hashers.submit(_sha256, reader.content)
        try:
            manifests = (map(self._drafter.draft, records) for records in reader.manifests())
            return _OpenFile(reader, sha256, self._attacher.attached(manifests) if self._attacher else manifests)
        except (ValueError, RecursionError) as error:
            return _unparsable(reader, error)

    def _feed(self, source: Source, file: _OpenFile | FileNote) -> FileNote | None:
        """Gives a note if the file as a whole is rejected or ignored."""
        if isinstance(file, FileNote):
            return file
        reader, first = file.reader, len(self._checker.load.entries)
        self._state.columns |= reader.columns
        try:
            has_manifests = self._add_manifests(file)
        except PlatformError:
            self._checker.retract(first)
            raise
        except (ValueError, RecursionError) as error:
            self._checker.retract(first)
            return _unparsable(reader, error)
        self._state.files += [FileNote(place.removesuffix("#"), finding) for place, finding in reader.refused]
        self._state.rows |= {first + number: rows for number, rows in reader.rows.items()}
        self._state.tables += reader.tables
        if has_manifests:
            self._state.inputs.append(InputFile(source.name, source.location, file.sha256.result(), first))
        if has_manifests or reader.refused:
            return None
        if source.in_folder:
            return FileNote(source.name, ignored_because="holds no record")
        if reader.tables:
            return _rejected(source.name, Code.NO_RECORDS, "No row below the table's header gives a record.")
        return _rejected(source.name, Code.NO_RECORDS, "The file holds no manifest and no record.")

    def _add_manifests(self, file: _OpenFile) -> bool:
        """Tells whether the file had any."""
        done, count, has_manifests = 0, 0, False
        for drafts in file.manifests:
            has_manifests = True
            for draft in resolve_surrogates(drafts, self._partition) if file.reader.derives_ids else drafts:
                self._checker.add(draft)
                done += len(draft.text)
                if (count := count + 1) % 1000 == 0:
                    self._report_progress(done)
        return has_manifests

    def _report_progress(self, bytes_into_file: int) -> None:
        done = min(self._bytes_done + bytes_into_file, self._bytes_total)
        self._meter.progress("Validating (KB)", done // 1000, self._bytes_total // 1000)


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _weight_of(file: _OpenFile | FileNote) -> int:
    return max(len(file.reader.content), LEAST_BYTES_COUNTED) if isinstance(file, _OpenFile) else 0


def _unparsable(reader: Reader, error: ValueError | RecursionError) -> FileNote:
    if isinstance(error, RecursionError):
        message = f"The file nests far deeper than the limit of {MAX_DEPTH} levels."
        return _rejected(reader.name, Code.LIMIT_EXCEEDED, message)
    return FileNote(reader.name, reader.explain(error))


def _rejected(name: str, code: Code, message: str) -> FileNote:
    return FileNote(name, Finding(code, "", message))
