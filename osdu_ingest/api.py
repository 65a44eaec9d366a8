"""The Python API: name the sources, get the report."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from osdu_ingest.errors import IngestError, PlatformError, UsageError
from osdu_ingest.ids import KIND, PARTITION
from osdu_ingest.load import Load, Outcome
from osdu_ingest.locations import locate
from osdu_ingest.meter import Meter, ProgressListener
from osdu_ingest.outputs import check_outputs, is_report
from osdu_ingest.platform.downloads import url_source
from osdu_ingest.platform.retries import Retries
from osdu_ingest.platform.services import Platform
from osdu_ingest.platform.transport import Transport
from osdu_ingest.reading.sources import Source, find_sources
from osdu_ingest.report.build import build_report
from osdu_ingest.report.files import write_report
from osdu_ingest.report.manifests import write_rejected, write_resolved
from osdu_ingest.report.model import Mode, Report
from osdu_ingest.schemas.folder import SchemaFolder, store_schema
from osdu_ingest.schemas.source import MAX_CONCURRENT_FETCHES, SchemaSource
from osdu_ingest.settings import RETRY_SECONDS, TIMEOUT_SECONDS, LoadOptions, PlatformSettings
from osdu_ingest.stages.check import check_references
from osdu_ingest.stages.save import save
from osdu_ingest.stages.validate import validate_records
from osdu_ingest.threads import Pool
from osdu_ingest.work import WorkFolder

Given = TypeVar("Given")
Location = str | Path
Input = Location | dict[str, Any] | list[Any]
"""A file, folder or URL, or parsed JSON: a manifest, a record, or a list of either."""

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


def ingest(
    *sources: Input,
    settings: PlatformSettings | None = None,
    options: LoadOptions | None = None,
    schemas: Location | None = None,
    report_to: Location | Sequence[Location] = (),
    rejected_to: Location | None = None,
    resolved_to: Location | None = None,
    progress: ProgressListener | None = None,
) -> Report:
    """Load the sources as one. Rejections and outages are in the report; only wrong usage raises UsageError.

    Settings default to the environment's, and schemas to the Schema service's.
    """
    with _connected(settings, progress) as (platform, meter), _started(sources, options, meter, platform) as run:
        return run.carry_out(None, schemas, _Outputs(report_to, rejected_to, resolved_to))


def validate(
    *sources: Input,
    schemas: Location,
    partition: str | None = None,
    options: LoadOptions | None = None,
    report_to: Location | Sequence[Location] = (),
    rejected_to: Location | None = None,
    resolved_to: Location | None = None,
    progress: ProgressListener | None = None,
) -> Report:
    """Check schemas, and references inside the load, with no platform. Sound records count as `valid`."""
    if (rejected_to or resolved_to) and not partition:
        raise UsageError("Placeholders and derived ids depend on the partition. Add --partition to write records out.")
    if partition and not PARTITION.fullmatch(partition):
        raise UsageError(f"The partition {partition!r} may hold only letters, digits and _ . -")
    with _started(sources, _without_writing(options), Meter(progress), None, partition) as run:
        return run.carry_out("validate", schemas, _Outputs(report_to, rejected_to, resolved_to))


def verify(
    *sources: Input,
    settings: PlatformSettings | None = None,
    options: LoadOptions | None = None,
    schemas: Location | None = None,
    report_to: Location | Sequence[Location] = (),
    progress: ProgressListener | None = None,
) -> Report:
    """Compare the platform with what a load would store. A sound record is `unchanged`, `missing` or `different`."""
    options = _without_writing(options)
    with _connected(settings, progress) as (platform, meter), _started(sources, options, meter, platform) as run:
        return run.carry_out("verify", schemas, _Outputs(report_to))


def pull_schemas(
    *sources: Input, to: Location, settings: PlatformSettings | None = None, options: LoadOptions | None = None
) -> dict[str, Path | None]:
    """Save the schema of each kind in the sources. Gives its file, or None for an unknown kind."""
    options = _without_writing(options)
    with _connected(settings, None) as (platform, meter), _started(sources, options, meter, platform) as run:
        load = run.read(None)
        if load.state.outage:
            raise PlatformError(load.state.outage)
        if faults := [f"{note.source}: {note.finding.message}" for note in load.state.files if note.finding]:
            raise UsageError("\n".join(faults))
        kinds = sorted(filter(KIND.fullmatch, {entry.kind for entry in load.entries}))
        with Pool(MAX_CONCURRENT_FETCHES) as pool:
            fetched = zip(kinds, pool.map(platform.schemas.fetch, kinds), strict=True)
            return {kind: None if schema is None else store_schema(Path(to), kind, schema) for kind, schema in fetched}


class _Outputs:
    def __init__(
        self, reports: Location | Sequence[Location], rejected: Location | None = None, resolved: Location | None = None
    ) -> None:
        self.reports = list(reports) if isinstance(reports, Sequence) and not isinstance(reports, str) else [reports]
        self.rejected, self.resolved = rejected or None, resolved or None


@dataclass
class _Run:
    work: WorkFolder
    sources: list[Source]
    options: LoadOptions
    meter: Meter
    platform: Platform | None
    partition: str | None

    def read(self, schemas: SchemaSource | None) -> Load:
        return validate_records(self.work, self.sources, self.options, self.partition, schemas, self.meter)

    def carry_out(self, mode: Mode | None, schema_folder: Location | None, outputs: _Outputs) -> Report:
        schemas = self.platform.schemas if self.platform and not schema_folder else SchemaFolder(schema_folder or "")
        check_outputs([*outputs.reports, outputs.rejected, outputs.resolved], self._input_files(schema_folder))
        load, interrupted = self._through_stages(schemas)
        faults: list[str] = []
        for write, location in (write_rejected, outputs.rejected), (write_resolved, outputs.resolved):
            if location and not interrupted:
                faults += _attempt(partial(write, self.work, load), location)
        if mode != "validate" or not (load.state.outage or interrupted):
            for old, new in _RENAMED_OUTCOMES.get(mode, {}).items():
                load.rename(old, new)
        report = build_report(load, mode)
        del load  # the report of a large load needs the memory
        for location in outputs.reports:
            faults += _attempt(partial(write_report, report), location)
        if interrupted:
            raise Interrupted(report)
        if faults:
            raise OutputError("\n".join(faults), report)
        return report

    def _through_stages(self, schemas: SchemaSource) -> tuple[Load, bool]:
        """The load after the last stage, or after the one that met an outage; and whether Ctrl-C stopped it."""
        load = self.read(schemas)
        parts = load.parts
        try:
            if not load.state.outage:
                del load  # each stage reads its own copy, and two would double the memory
                load = check_references(self.work, parts, self.options, self.platform, self.meter)
            if self.platform and not load.state.outage:
                del load
                load = save(self.work, parts, self.platform, self.meter)
        except KeyboardInterrupt:
            return self.work.read_latest(parts), True
        return load, False

    def _input_files(self, schema_folder: Location | None) -> Iterator[Path]:
        for source in self.sources:
            if not (source.in_folder and is_report(source.paths[0])):
                yield from source.paths
        if schema_folder:
            yield from (path for path in Path(schema_folder).rglob("*.json") if path.is_file() and not is_report(path))


def _attempt(write: Callable[[Path], None], location: Location) -> list[str]:
    """What went wrong. One output's fault costs neither the others nor the news of what the load did."""
    try:
        write(locate(location))
    except Exception as error:  # each store's library has errors of its own
        return [f"{location} could not be written: {getattr(error, 'strerror', None) or repr(error)}."]
    return []


def _without_writing(options: LoadOptions | None) -> LoadOptions:
    return _checked(options, LoadOptions, LoadOptions).model_copy(update={"dry_run": True})


def _checked(given: Given | None, expected: type[Given], default: Callable[[], Given]) -> Given:
    if given is not None and not isinstance(given, expected):
        raise UsageError(f"Expected {expected.__name__}(...), not a {type(given).__name__}.")
    return given or default()


@contextmanager
def _connected(
    settings: PlatformSettings | None, progress: ProgressListener | None
) -> Iterator[tuple[Platform, Meter]]:
    meter = Meter(progress)
    with Platform(_checked(settings, PlatformSettings, PlatformSettings.from_environment), meter) as platform:
        yield platform, meter


@contextmanager
def _started(
    sources: Sequence[Input],
    options: LoadOptions | None,
    meter: Meter,
    platform: Platform | None,
    partition: str | None = None,
) -> Iterator[_Run]:
    def download(url: str) -> Source:
        if platform:
            return url_source(url, platform.client.transport, platform.client.retries)
        return url_source(url, Transport(TIMEOUT_SECONDS), Retries(RETRY_SECONDS, meter))

    inputs = [
        source if isinstance(source, str | Path) else Source.of_value(f"input-{number}", source)
        for number, source in enumerate(sources, 1)
    ]
    found = find_sources(inputs, download)
    with tempfile.TemporaryDirectory(prefix="osdu-ingest-", ignore_cleanup_errors=True) as folder:
        partition = platform.settings.partition if platform else partition
        yield _Run(WorkFolder(folder), found, _checked(options, LoadOptions, LoadOptions), meter, platform, partition)
