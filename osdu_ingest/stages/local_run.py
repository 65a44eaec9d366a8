"""Runs all stages on this machine, and writes the files that the user asked for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from osdu_ingest.common.locations import locate
from osdu_ingest.errors import HistoryError, IngestError
from osdu_ingest.history.history import History
from osdu_ingest.inputs.data_folder import DataFolder
from osdu_ingest.inputs.sources import Source, is_table
from osdu_ingest.inputs.tables.options import TableOptions
from osdu_ingest.platform.services import Platform
from osdu_ingest.report.build import build_report
from osdu_ingest.report.files import write_report
from osdu_ingest.report.manifests import ids_handed_out, write_rejected, write_resolved
from osdu_ingest.report.model import Mode, Report
from osdu_ingest.report.outputs import check_outputs, is_report
from osdu_ingest.schemas.folder import SchemaFolder
from osdu_ingest.schemas.source import SchemaSource
from osdu_ingest.settings import LoadOptions
from osdu_ingest.stages.check.kept_ids import note_handed_out
from osdu_ingest.stages.downloads import mark_damaged, plan_reuploads
from osdu_ingest.stages.indexing import mark_unindexed, plan_rewrites
from osdu_ingest.stages.pipeline import Job, run_stage
from osdu_ingest.stages.save.membership import check_naming
from osdu_ingest.stages.undo.stage import undo_run
from osdu_ingest.stages.validate.data_sources import validate_without_data
from osdu_ingest.stages.validate.intake import Intake
from osdu_ingest.stages.validate.stage import validate_records
from osdu_ingest.stages.validate.workers import validate_on_all_cores
from osdu_ingest.state.load import Load, Outcome
from osdu_ingest.state.meter import Meter
from osdu_ingest.state.stages import Stage
from osdu_ingest.state.work_folder import WorkFolder

if TYPE_CHECKING:
    from osdu_ingest.stages.returned_rows import ReturnedRows

Location = str | Path

_RENAMED_OUTCOMES: dict[Mode | None, dict[Outcome, Outcome]] = {
    "validate": {Outcome.PENDING: Outcome.VALID},
    "verify": {Outcome.CREATED: Outcome.MISSING, Outcome.UPDATED: Outcome.DIFFERENT},
}


class Interrupted(KeyboardInterrupt):
    """Ctrl-C came after the input had been read. The report says how far the load got."""

    def __init__(self, report: Report) -> None:
        self.report = report


class OutputError(IngestError):
    """The load ran, as the report says, but a file that was asked for could not be written afterwards."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message)
        self.report = report


class Outputs:
    """The files that the user asked for."""

    def __init__(
        self, reports: Location | Sequence[Location], rejected: Location | None = None, resolved: Location | None = None
    ) -> None:
        self.reports = list(reports) if isinstance(reports, Sequence) and not isinstance(reports, str) else [reports]
        self.rejected, self.resolved = rejected or None, resolved or None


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
        check_outputs([*outputs.reports, outputs.rejected, outputs.resolved], self._input_files(schema_folder))
        returned = None
        if outputs.rejected and is_table(str(outputs.rejected)):
            from osdu_ingest.stages.returned_rows import ReturnedRows  # other loads need no table parser

            returned = ReturnedRows(outputs.rejected, self.sources, self.tables)
            self.sources = returned.sources
        load, interrupted = self._through_stages(mode, schemas)
        faults = [] if interrupted else self._write_records(load, outputs, returned)
        if mode != "validate" or not (load.state.outage or interrupted):
            for old, new in _RENAMED_OUTCOMES.get(mode, {}).items():
                load.rename(old, new)
        report = build_report(load, mode)
        del load  # the report of a large load needs the memory
        return _delivered(report, outputs, faults, interrupted)

    def _write_records(self, load: Load, outputs: Outputs, returned: "ReturnedRows | None") -> list[str]:
        """What went wrong."""
        if returned and outputs.rejected:  # rows carry no derived ids, so none is handed out
            faults = _attempt(partial(returned.write, load), outputs.rejected)
            return faults + self._write_records(load, Outputs((), resolved=outputs.resolved), None)
        writers = (write_rejected, outputs.rejected), (write_resolved, outputs.resolved)
        if not (wanted := [(write, location) for write, location in writers if location]):
            return []
        job = Job(self.work, self.platform, self.meter, history=self.history)
        try:
            note_handed_out(load, ids_handed_out(load, only_rejected=not outputs.resolved), job)
        except HistoryError as error:
            return [f"{location} was not written. {error}" for _, location in wanted]
        return [fault for write, location in wanted for fault in _attempt(partial(write, self.work, load), location)]

    def _through_stages(self, mode: Mode | None, schemas: SchemaSource) -> tuple[Load, bool]:
        """The load after the last stage, or after the one that met an outage; and whether Ctrl-C stopped it."""
        if self.history and mode != "verify":
            self.history.prepare()
        load = self.read(schemas, validate_on_all_cores)
        parts = load.parts
        if load.state.outage and len(parts) > 1:
            load = self.work.read(parts, Stage.VALIDATE)  # no stage follows that would join the workers' parts
        job = Job(
            self.work, self.platform, self.meter, schemas, self.history, files=self.files.path if self.files else None
        )
        try:
            for stage in Stage.VALIDATE.later if self.platform else [Stage.CHECK]:
                if load.state.outage:
                    break
                del load  # each stage reads its own copy, and two would double the memory
                # To verify is to compare with the source alone, so the history only says which ids records have.
                compares_alone = mode == "verify" and stage is Stage.SAVE
                load = run_stage(stage, parts, replace(job, history=None) if compares_alone else job)
                if self.download and not load.state.outage:
                    _check_stored_files(load, stage, mode, job)
                if not load.state.outage:
                    self._consult_search(load, stage, job)
        except KeyboardInterrupt:
            return self.work.read_latest(parts), True
        return load, False

    def _consult_search(self, load: Load, after: Stage, job: Job) -> None:
        if after is Stage.CHECK and self.reindex:
            plan_rewrites(load, job)
        elif after is Stage.SAVE and self.search_seconds is not None:
            mark_unindexed(load, job, self.search_seconds)

    def _input_files(self, schema_folder: Location | None) -> Iterator[Path]:
        for source in self.sources:
            if not (source.in_folder and is_report(source.paths[0])):
                yield from source.paths
        if self.tables and self.tables.map_file:
            yield self.tables.map_file
        if schema_folder:
            yield from (path for path in Path(schema_folder).rglob("*.json") if path.is_file() and not is_report(path))


def _check_stored_files(load: Load, after: Stage, mode: Mode | None, job: Job) -> None:
    if after is Stage.CHECK and mode != "verify":
        plan_reuploads(load, job)
    elif after is Stage.SAVE and mode == "verify":
        mark_damaged(load, job)


def undo_locally(run_id: str, job: Job, dry_run: bool, outputs: Outputs) -> Report:
    check_outputs(outputs.reports, iter(()))
    return _delivered(build_report(undo_run(run_id, job, dry_run)), outputs)


def _delivered(report: Report, outputs: Outputs, faults: Sequence[str] = (), interrupted: bool = False) -> Report:
    faults = list(faults)
    for location in outputs.reports:
        faults += _attempt(partial(write_report, report), location)
    if interrupted:
        raise Interrupted(report)
    if faults:
        raise OutputError("\n".join(faults), report)
    return report


def _attempt(write: Callable[[Path], None], location: Location) -> list[str]:
    """What went wrong. One output's fault costs neither the others nor the news of what the load did."""
    try:
        write(locate(location))
    except Exception as error:  # each store's library has errors of its own
        return [f"{location} could not be written: {getattr(error, 'strerror', None) or repr(error)}."]
    return []
