"""Runs all stages of a load on this machine."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from osdu_ingest.errors import HistoryError
from osdu_ingest.history.history import History
from osdu_ingest.inputs.data_folder import DataFolder
from osdu_ingest.inputs.sources import Source, is_table
from osdu_ingest.inputs.tables.options import TableOptions
from osdu_ingest.platform.services import Platform
from osdu_ingest.report.build import build_report
from osdu_ingest.report.earlier_outputs import is_json_report
from osdu_ingest.report.manifests import ids_handed_out, write_rejected, write_resolved
from osdu_ingest.report.model import Mode, Report
from osdu_ingest.schemas.folder import SchemaFolder
from osdu_ingest.schemas.source import SchemaSource
from osdu_ingest.settings import LoadOptions
from osdu_ingest.stages.check.kept_ids import note_handed_out
from osdu_ingest.stages.downloads import mark_damaged, plan_reuploads
from osdu_ingest.stages.indexing import mark_unindexed, plan_rewrites
from osdu_ingest.stages.outputs import Location, Outputs, files_of
from osdu_ingest.stages.pipeline import STOPPED, Job, run_stage
from osdu_ingest.stages.save.membership import check_naming
from osdu_ingest.stages.validate.data_sources import validate_without_data
from osdu_ingest.stages.validate.intake import Intake
from osdu_ingest.stages.validate.stage import validate_records
from osdu_ingest.stages.validate.workers import validate_on_all_cores
from osdu_ingest.state.load import Load, Outcome
from osdu_ingest.state.meter import Meter
from osdu_ingest.state.stages import Stage
from osdu_ingest.state.work_folder import WorkFolder

_RENAMED_OUTCOMES: dict[Mode | None, dict[Outcome, Outcome]] = {
    "validate": {Outcome.PENDING: Outcome.VALID},
    "verify": {Outcome.CREATED: Outcome.MISSING, Outcome.UPDATED: Outcome.DIFFERENT},
}


@dataclass(frozen=True)
class _RecordWriter:
    """Writes records of a load back out, to one of the outputs."""

    location: Location
    write: Callable[[Load, Path], None]
    handed_out: Callable[[Load], Sequence[int]]  # the records whose derived ids the file gives to the user


@dataclass
class LocalRun:
    """One load with all its stages on this machine, as the command line and the API run it."""

    work: WorkFolder
    sources: list[Source]
    options: LoadOptions
    meter: Meter
    platform: Platform | None
    partition: str | None
    history: History | None = None
    files: DataFolder | None = None
    download: bool = False  # whether stored files are checked by their bytes, and not only by their checksums
    tables: TableOptions | None = None
    reindex: bool = False
    search_seconds: float | None = None  # how long Search may take to show the records; None leaves it unasked

    def read(self, schemas: SchemaSource | None, validate: Callable[..., Load] = validate_records) -> Load:
        intake = Intake(self.sources, self.options, self.partition, self.files, self.tables)
        return validate_without_data(lambda some: validate(self.work, some, schemas, self.meter), intake, self.work)

    def carry_out(self, mode: Mode | None, schema_folder: Location | None, outputs: Outputs) -> Report:
        schemas = self.platform.schemas if self.platform and not schema_folder else SchemaFolder(schema_folder or "")
        check_naming(self.options, self.history)
        outputs.check(self._input_files(schema_folder))
        writers = list(self._record_writers(outputs))
        if self.history and mode != "verify":
            self.history.prepare()
        # Each stage reads its own copy of the load, and two would double the memory. A list can let go of this one.
        validated = [self._validate(schemas)]
        parts = validated[0].parts
        with suppress(KeyboardInterrupt):
            report = self._report_after(self._later_stages(validated.pop(), mode, schemas), mode, writers, outputs)
            return outputs.deliver(report)
        load = self.work.read_latest(parts)
        load.state.outage = load.state.outage or STOPPED
        return outputs.deliver(_report_of(load, mode), interrupted=True)

    def _record_writers(self, outputs: Outputs) -> Iterator[_RecordWriter]:
        if outputs.rejected and is_table(str(outputs.rejected)):
            from osdu_ingest.stages.returned_rows import ReturnedRows  # other loads need no table parser

            rows = ReturnedRows(outputs.rejected, self.sources, self.tables)
            self.sources = rows.sources
            yield _RecordWriter(outputs.rejected, rows.write, lambda _: ())  # rows carry no derived ids
        elif outputs.rejected:
            handed_out = partial(ids_handed_out, only_rejected=True)
            yield _RecordWriter(outputs.rejected, partial(write_rejected, self.work), handed_out)
        if outputs.resolved:
            handed_out = partial(ids_handed_out, only_rejected=False)
            yield _RecordWriter(outputs.resolved, partial(write_resolved, self.work), handed_out)

    def _report_after(self, load: Load, mode: Mode | None, writers: list[_RecordWriter], outputs: Outputs) -> Report:
        """Write the files of records, and then make the report."""
        job = Job(self.work, self.platform, self.meter, history=self.history)
        for writer in writers:
            try:
                note_handed_out(load, writer.handed_out(load), job)
            except HistoryError as error:
                outputs.faults.append(f"{writer.location} was not written. {error}")
            else:
                outputs.write(writer.location, partial(writer.write, load))
        return _report_of(load, mode)

    def _validate(self, schemas: SchemaSource) -> Load:
        load = self.read(schemas, validate_on_all_cores)
        # After an outage, no stage follows that would join the workers' parts.
        return self.work.read(load.parts, Stage.VALIDATE) if load.state.outage and len(load.parts) > 1 else load

    def _later_stages(self, load: Load, mode: Mode | None, schemas: SchemaSource) -> Load:
        """The load after the last stage, or after the one that met an outage."""
        parts, files = load.parts, self.files.path if self.files else None
        job = Job(self.work, self.platform, self.meter, schemas, self.history, files=files)
        for stage in Stage.VALIDATE.later if self.platform else [Stage.CHECK]:
            if load.state.outage:
                break
            del load
            # To verify is to compare with the source alone, so the history only says which ids records have.
            compares_alone = mode == "verify" and stage is Stage.SAVE
            load = run_stage(stage, parts, replace(job, history=None) if compares_alone else job)
            if self.download and not load.state.outage:
                _check_stored_files(load, stage, mode, job)
            if not load.state.outage:
                self._consult_search(load, stage, job)
        return load

    def _consult_search(self, load: Load, after: Stage, job: Job) -> None:
        if after is Stage.CHECK and self.reindex:
            plan_rewrites(load, job)
        elif after is Stage.SAVE and self.search_seconds is not None:
            mark_unindexed(load, job, self.search_seconds)

    def _input_files(self, schema_folder: Location | None) -> Iterator[Path]:
        yield from files_of(self.sources)
        if self.tables and self.tables.map_file:
            yield self.tables.map_file
        if schema_folder:
            files = (path for path in Path(schema_folder).rglob("*.json") if path.is_file())
            yield from (path for path in files if not is_json_report(path))


def _check_stored_files(load: Load, after: Stage, mode: Mode | None, job: Job) -> None:
    if after is Stage.CHECK and mode != "verify":
        plan_reuploads(load, job)
    elif after is Stage.SAVE and mode == "verify":
        mark_damaged(load, job)


def _report_of(load: Load, mode: Mode | None) -> Report:
    if mode != "validate" or not load.state.outage:
        for old, new in _RENAMED_OUTCOMES.get(mode, {}).items():
            load.rename(old, new)
    return build_report(load, mode)
