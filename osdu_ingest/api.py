"""The Python API: name the sources, get the report."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from osdu_ingest.errors import PlatformError, UsageError
from osdu_ingest.ids import KIND
from osdu_ingest.load import Load, Outcome
from osdu_ingest.locations import locate
from osdu_ingest.meter import Meter, ProgressListener
from osdu_ingest.platform.downloads import url_source
from osdu_ingest.platform.retries import Retries
from osdu_ingest.platform.services import Platform
from osdu_ingest.platform.transport import Transport
from osdu_ingest.reading.sources import Source, find_sources
from osdu_ingest.report.build import build_report
from osdu_ingest.report.manifests import write_rejected, write_resolved
from osdu_ingest.report.model import Report
from osdu_ingest.schemas.folder import SchemaFolder, store_schema
from osdu_ingest.schemas.source import MAX_CONCURRENT_FETCHES, SchemaSource
from osdu_ingest.settings import RETRY_SECONDS, TIMEOUT_SECONDS, LoadOptions, PlatformSettings
from osdu_ingest.stages.check import check_references
from osdu_ingest.stages.save import save
from osdu_ingest.stages.validate import validate_records
from osdu_ingest.threads import Pool
from osdu_ingest.work import WorkFolder

Input = str | Path | dict[str, Any] | list[Any]
"""A file, folder or URL, or parsed JSON: a manifest, a record, or a list of either."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C came after the input had been read. The report says how far the load got."""

    def __init__(self, report: Report) -> None:
        self.report = report


def ingest(
    *sources: Input,
    settings: PlatformSettings | None = None,
    options: LoadOptions | None = None,
    schemas: str | Path | None = None,
    rejected_to: str | Path | None = None,
    resolved_to: str | Path | None = None,
    progress: ProgressListener | None = None,
) -> Report:
    """Load the sources as one. Rejections and outages are in the report; only wrong usage raises UsageError.

    Settings default to the environment's, and schemas to the Schema service's.
    """
    with _started(sources, options, progress, settings or PlatformSettings.from_environment()) as run:
        assert run.platform
        run.through(SchemaFolder(schemas) if schemas else run.platform.schemas, run.platform)
        return run.conclude(rejected_to, resolved_to)


def validate(
    *sources: Input,
    schemas: str | Path,
    partition: str | None = None,
    options: LoadOptions | None = None,
    rejected_to: str | Path | None = None,
    resolved_to: str | Path | None = None,
    progress: ProgressListener | None = None,
) -> Report:
    """Check schemas, and references inside the load, with no platform. Sound records count as `valid`."""
    if resolved_to and not partition:
        raise UsageError("Derived ids depend on the partition, so name it to have them written out.")
    with _started(sources, options, progress, None) as run:
        run.partition = partition
        run.through(SchemaFolder(schemas), None)
        return run.conclude(rejected_to, resolved_to)


def verify(
    *sources: Input,
    settings: PlatformSettings | None = None,
    options: LoadOptions | None = None,
    progress: ProgressListener | None = None,
) -> Report:
    """Compare the platform with the sources. In the report, `created` means missing and `updated` means differing."""
    options = (options or LoadOptions()).model_copy(update={"dry_run": True})
    with _started(sources, options, progress, settings or PlatformSettings.from_environment()) as run:
        run.through(None, run.platform, duplicates_only=True)
        return run.conclude()


def pull_schemas(
    *sources: Input, to: str | Path, settings: PlatformSettings | None = None, options: LoadOptions | None = None
) -> dict[str, Path | None]:
    """Save the schema of each kind in the sources. Gives its file, or None for an unknown kind."""
    with _started(sources, options, None, settings or PlatformSettings.from_environment()) as run:
        assert run.platform
        load = run.read(None)
        if load.state.outage:
            raise PlatformError(load.state.outage)
        if faults := [f"{note.source}: {note.finding.message}" for note in load.state.files if note.finding]:
            raise UsageError("\n".join(faults))
        kinds = sorted(filter(KIND.fullmatch, {entry.kind for entry in load.entries}))
        with Pool(MAX_CONCURRENT_FETCHES) as pool:
            fetched = zip(kinds, pool.map(run.platform.schemas.fetch, kinds), strict=True)
            return {kind: None if schema is None else store_schema(Path(to), kind, schema) for kind, schema in fetched}


class _Run:
    def __init__(
        self, work: WorkFolder, sources: list[Source], options: LoadOptions, meter: Meter, platform: Platform | None
    ) -> None:
        self._work, self._sources, self._options, self._meter = work, sources, options, meter
        self.platform = platform
        self.partition = platform.settings.partition if platform else None
        self._load = Load()

    def read(self, schemas: SchemaSource | None) -> Load:
        return validate_records(self._work, self._sources, self._options, self.partition, schemas, self._meter)

    def through(self, schemas: SchemaSource | None, platform: Platform | None, duplicates_only: bool = False) -> None:
        self._load = self.read(schemas)
        parts = self._load.parts
        try:
            if self._can_go_on():
                self._load = check_references(self._work, parts, self._options, platform, self._meter, duplicates_only)
            if platform and self._can_go_on():
                self._load = save(self._work, parts, platform, self._meter)
        except KeyboardInterrupt:
            raise Interrupted(build_report(self._work.read_latest(parts))) from None
        if not platform and not self._load.state.outage:
            for index in self._load.having(Outcome.PENDING):
                self._load.state.outcomes[index] = Outcome.VALID

    def conclude(self, rejected_to: str | Path | None = None, resolved_to: str | Path | None = None) -> Report:
        if rejected_to:
            write_rejected(self._work, self._load, locate(rejected_to))
        if resolved_to:
            write_resolved(self._work, self._load, locate(resolved_to))
        return build_report(self._load)

    def _can_go_on(self) -> bool:
        if self._load.state.outage:
            return False
        self._load = Load()  # the next stage reads its own copy, and two would double the memory
        return True


@contextmanager
def _started(
    sources: Sequence[Input],
    options: LoadOptions | None,
    progress: ProgressListener | None,
    settings: PlatformSettings | None,
) -> Iterator[_Run]:
    meter = Meter(progress)
    retries = Retries(settings.retry_seconds if settings else RETRY_SECONDS, meter)
    with (
        closing(Transport(settings.timeout_seconds if settings else TIMEOUT_SECONDS)) as transport,
        Platform(settings, meter) if settings else nullcontext() as platform,
        tempfile.TemporaryDirectory(prefix="osdu-ingest-") as folder,
    ):
        inputs = [
            source if isinstance(source, str | Path) else Source.of_value(f"input-{number}", source)
            for number, source in enumerate(sources, 1)
        ]
        found = find_sources(inputs, download=lambda url: url_source(url, transport, retries))
        yield _Run(WorkFolder(folder), found, options or LoadOptions(), meter, platform)
