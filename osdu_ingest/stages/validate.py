"""The first stage: read files, give records their ids and check each record on its own."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial

from osdu_ingest.errors import PlatformError
from osdu_ingest.findings import Code, Finding
from osdu_ingest.garbage import rare_garbage_collection
from osdu_ingest.jsontext import explain_fault, to_utf8
from osdu_ingest.limits import MAX_DEPTH, MAX_FILE_BYTES, FileTooLarge
from osdu_ingest.load import FileNote, Load
from osdu_ingest.meter import Meter, Step
from osdu_ingest.reading.documents import Slot, open_document
from osdu_ingest.reading.drafts import Draft, Drafter
from osdu_ingest.reading.examiner import Examiner
from osdu_ingest.reading.sources import Source
from osdu_ingest.reading.surrogates import resolve_surrogates
from osdu_ingest.reading.trigger_bodies import judge_trigger
from osdu_ingest.schemas.catalog import Catalog
from osdu_ingest.schemas.source import MAX_CONCURRENT_FETCHES, SchemaSource
from osdu_ingest.settings import LoadOptions
from osdu_ingest.threads import Pool
from osdu_ingest.work import PartWriter, WorkFolder

_STAND_IN_PARTITION = "partition"


def validate_records(
    work: WorkFolder,
    sources: Sequence[Source],
    options: LoadOptions,
    partition: str | None,
    schemas: SchemaSource | None,
    meter: Meter,
) -> Load:
    """Write one part of a load. Several calls, each with some of the files, can run side by side.

    Without a partition, ids may be in any. An outage is not raised but noted in the load's state.
    """
    meter.begin("validate", Step.PARSE)
    with PartWriter(work) as part, Pool(MAX_CONCURRENT_FETCHES) as pool, rare_garbage_collection():
        catalog = Catalog(schemas, pool, meter) if schemas else None
        examiner = Examiner(part, catalog, partition, options.reference_whitelist, meter)
        _Reader(examiner, options, partition, meter).read(sources)
        load = examiner.finish()
        load.state.partition, load.state.dry_run = partition, options.dry_run
        with meter.step(Step.WORK_FILES):
            load.parts = [part.finish(load)]
    load.state.measures.append(meter.measures())
    work.write(load, "validated")
    return load


class _Reader:
    def __init__(self, examiner: Examiner, options: LoadOptions, partition: str | None, meter: Meter) -> None:
        self._examiner, self._partition, self._meter = examiner, partition or _STAND_IN_PARTITION, meter
        self._drafter = Drafter(options, self._partition)
        self._judge_trigger = partial(
            judge_trigger, options=options, partition=partition, placeholders=self._drafter.placeholders
        )
        self._state = examiner.load.state
        self._bytes_done = self._bytes_total = 0

    def read(self, sources: Sequence[Source]) -> None:
        self._bytes_total = sum(source.size for source in sources)
        for source in sources:
            note = FileNote(source.name, ignored_because=source.ignored_because) if source.ignored_because else None
            try:
                note = note or self._read_file(source)
            except PlatformError as error:
                self._state.outage = str(error)
            if note:
                self._state.files.append(note)
            self._bytes_done += source.size
            self._report_progress(0)
        self._state.stamps_applied = sorted(self._drafter.stamps_applied)

    def _read_file(self, source: Source) -> FileNote | None:
        def rejected(code: Code, message: str) -> FileNote:
            return FileNote(source.name, Finding(code, "", message))

        first, stamps_applied = len(self._examiner.load.entries), set(self._drafter.stamps_applied)
        try:
            with self._meter.step(Step.READ_INPUT):
                text = source.read()
        except FileTooLarge:
            return rejected(Code.LIMIT_EXCEEDED, f"The file is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
        except OSError as error:
            return rejected(Code.UNREADABLE_FILE, f"The file cannot be read: {error.strerror or error}.")
        try:
            text = to_utf8(text)
            document = open_document(source.name, text, self._judge_trigger)
            self._read_manifests(document.manifests)
        except (ValueError, RecursionError) as error:
            self._retract(first, stamps_applied)
            if isinstance(error, RecursionError):
                return rejected(Code.LIMIT_EXCEEDED, f"The file nests far deeper than the limit of {MAX_DEPTH} levels.")
            return rejected(Code.INVALID_JSON, f"The file is not sound JSON: {explain_fault(text, error)}.")
        self._state.files += [FileNote(place.removesuffix("#"), finding) for place, finding in document.refused]
        self._state.files_read += bool(document.manifests)
        if document.manifests or document.refused:
            return None
        if source.in_folder:
            return FileNote(source.name, ignored_because="holds no record")
        return rejected(Code.NO_RECORDS, "The file holds no manifest and no record.")

    def _read_manifests(self, manifests: list[list[Slot]]) -> None:
        done = 0
        for slots in manifests:
            for count, draft in enumerate(resolve_surrogates(map(self._drafter.draft, slots), self._partition)):
                self._add(draft)
                done += len(draft.text)
                if count % 1000 == 999:
                    self._report_progress(done)

    def _add(self, draft: Draft) -> None:
        index = len(self._examiner.load.entries)
        self._examiner.add(draft)
        if draft.warnings:
            self._examiner.load.warn(index, draft.warnings)
        for option in draft.stamps_passed_over:
            self._state.stamps_passed_over.setdefault(option, []).append(index)

    def _retract(self, first: int, stamps_applied: set[str]) -> None:
        self._examiner.retract(first)
        self._drafter.stamps_applied = stamps_applied
        for indexes in self._state.stamps_passed_over.values():
            del indexes[bisect_left(indexes, first) :]

    def _report_progress(self, bytes_into_file: int) -> None:
        done = min(self._bytes_done + bytes_into_file, self._bytes_total)
        self._meter.progress("Validating (KB)", done // 1000, self._bytes_total // 1000)
