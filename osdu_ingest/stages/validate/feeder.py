"""From files to drafts. A file that turns out to be faulty is taken back whole."""

import hashlib
from functools import partial

from osdu_ingest.common.threads import Pool
from osdu_ingest.errors import PlatformError
from osdu_ingest.inputs.readers import Context, Reader, reader_for
from osdu_ingest.inputs.sources import Source
from osdu_ingest.inputs.trigger_bodies import judge_trigger
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.records.limits import MAX_DEPTH, MAX_FILE_BYTES, FileTooLarge
from osdu_ingest.stages.validate.attachments import Attacher
from osdu_ingest.stages.validate.drafts import Draft, Drafter
from osdu_ingest.stages.validate.intake import Intake
from osdu_ingest.stages.validate.record_checker import RecordChecker
from osdu_ingest.stages.validate.surrogates import resolve_surrogates
from osdu_ingest.state.load import FileNote, InputFile
from osdu_ingest.state.meter import Meter, Step

_STAND_IN_PARTITION = "partition"


class SourceFeeder:
    """Reads each source, and hands its records to the checker as drafts."""

    def __init__(self, checker: RecordChecker, intake: Intake, hashers: Pool, meter: Meter) -> None:
        self._sources, options, partition, files, tables = intake
        self._attached = Attacher(files, hashers).attached if files else iter
        self._checker, self._partition, self._meter = checker, partition or _STAND_IN_PARTITION, meter
        self._drafter = Drafter(options, self._partition)
        placeholders = self._drafter.placeholders
        judge = partial(judge_trigger, options=options, partition=partition, placeholders=placeholders)
        self._context = Context(judge, placeholders, self._partition, tables, checker.field_types)
        self._state = checker.load.state
        self._bytes_done = self._bytes_total = 0

    def read(self) -> None:
        self._bytes_total = sum(source.size for source in self._sources)
        for source in self._sources:
            note = FileNote(source.name, ignored_because=source.ignored_because) if source.ignored_because else None
            try:
                note = note or self._read_file(source)
            except PlatformError as error:
                self._state.outage = str(error)
                break  # the load cannot go on, and each further source might wait the same outage out again
            if note:
                self._state.files.append(note)
            self._bytes_done += source.size
            self._report_progress(0)

    def _read_file(self, source: Source) -> FileNote | None:
        def rejected(code: Code, message: str) -> FileNote:
            return FileNote(source.name, Finding(code, "", message))

        first = len(self._checker.load.entries)
        context = self._context._replace(tables=source.tables) if source.tables else self._context
        try:
            with self._meter.step(Step.READ_INPUT):
                reader = reader_for(source.name)(source.name, source.read(), context)
                read = InputFile(source.name, source.location, hashlib.sha256(reader.content).hexdigest(), first)
        except FileTooLarge:
            return rejected(Code.LIMIT_EXCEEDED, f"The file is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
        except OSError as error:
            return rejected(Code.UNREADABLE_FILE, f"The file cannot be read: {error.strerror or error}.")
        try:
            has_manifests = self._read_manifests(reader)
        except PlatformError:
            self._retract(first)
            raise
        except (ValueError, RecursionError) as error:
            self._retract(first)
            if isinstance(error, RecursionError):
                return rejected(Code.LIMIT_EXCEEDED, f"The file nests far deeper than the limit of {MAX_DEPTH} levels.")
            return FileNote(source.name, reader.explain(error))
        self._state.files += [FileNote(place.removesuffix("#"), finding) for place, finding in reader.refused]
        self._state.rows |= {first + number: rows for number, rows in reader.rows.items()}
        self._state.tables += reader.tables
        self._state.inputs += [read] * has_manifests
        if has_manifests or reader.refused:
            return None
        if source.in_folder:
            return FileNote(source.name, ignored_because="holds no record")
        if reader.tables:
            return rejected(Code.NO_RECORDS, "No row below the table's header gives a record.")
        return rejected(Code.NO_RECORDS, "The file holds no manifest and no record.")

    def _retract(self, first: int) -> None:
        self._checker.retract(first)
        del self._state.stamp_marks[first:]

    def _read_manifests(self, reader: Reader) -> bool:
        """Whether there was any."""
        done, count, has_manifests, manifests = 0, 0, False, reader.manifests()
        self._state.columns |= reader.columns
        for records in manifests:
            has_manifests = True
            drafts = self._attached(map(self._drafter.draft, records))
            for draft in resolve_surrogates(drafts, self._partition) if reader.derives_ids else drafts:
                self._add(draft)
                done += len(draft.text)
                if (count := count + 1) % 1000 == 0:
                    self._report_progress(done)
        return has_manifests

    def _add(self, draft: Draft) -> None:
        index = len(self._checker.load.entries)
        self._checker.add(draft)
        if draft.warnings:
            self._checker.load.warn(index, draft.warnings)
        if draft.upload:
            self._state.uploads[index] = draft.upload
        self._state.stamp_marks.append(draft.stamp_marks)

    def _report_progress(self, bytes_into_file: int) -> None:
        done = min(self._bytes_done + bytes_into_file, self._bytes_total)
        self._meter.progress("Validating (KB)", done // 1000, self._bytes_total // 1000)
