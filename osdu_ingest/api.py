"""The Python API: name the sources, get the report."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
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
from osdu_ingest.reading.sources import Source, find_sources, refuse_overwriting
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
    with _connected(settings, progress) as (platform, meter), _started(sources, options, meter, platform) as run:
        load = run.with_manifests(SchemaFolder(schemas) if schemas else platform.schemas, rejected_to, resolved_to)
    return build_report(load)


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
    if (rejected_to or resolved_to) and not partition:
        raise UsageError(
            "Placeholders and derived ids depend on the partition, so name it to have records written out."
        )
    with _started(sources, options, Meter(progress), None, partition) as run:
        load = run.with_manifests(SchemaFolder(schemas), rejected_to, resolved_to)
    if not load.state.outage:
        load.rename(Outcome.PENDING, Outcome.VALID)
    return build_report(load, "validate")


def verify(
    *sources: Input,
    settings: PlatformSettings | None = None,
    options: LoadOptions | None = None,
    progress: ProgressListener | None = None,
) -> Report:
    """Compare the platform with the sources. A record is `unchanged`, `missing` or `different`."""
    options = (options or LoadOptions()).model_copy(update={"dry_run": True})
    with _connected(settings, progress) as (platform, meter), _started(sources, options, meter, platform) as run:
        load = run.through(None, duplicates_only=True)
    load.rename(Outcome.CREATED, Outcome.MISSING)
    load.rename(Outcome.UPDATED, Outcome.DIFFERENT)
    return build_report(load, "verify")


def pull_schemas(
    *sources: Input, to: str | Path, settings: PlatformSettings | None = None, options: LoadOptions | None = None
) -> dict[str, Path | None]:
    """Save the schema of each kind in the sources. Gives its file, or None for an unknown kind."""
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

    def through(self, schemas: SchemaSource | None, duplicates_only: bool = False) -> Load:
        """Run the stages until one meets an outage."""
        load = self.read(schemas)
        parts = load.parts
        try:
            if not load.state.outage:
                del load  # each stage reads its own copy, and two would double the memory
                load = check_references(self.work, parts, self.options, self.platform, self.meter, duplicates_only)
            if self.platform and not load.state.outage:
                del load
                load = save(self.work, parts, self.platform, self.meter)
        except KeyboardInterrupt:
            raise Interrupted(build_report(self.work.read_latest(parts))) from None
        return load

    def with_manifests(
        self, schemas: SchemaSource, rejected_to: str | Path | None, resolved_to: str | Path | None
    ) -> Load:
        refuse_overwriting([rejected_to, resolved_to], (source.name for source in self.sources))
        load = self.through(schemas)
        if rejected_to:
            write_rejected(self.work, load, locate(rejected_to))
        if resolved_to:
            write_resolved(self.work, load, locate(resolved_to))
        return load


@contextmanager
def _connected(
    settings: PlatformSettings | None, progress: ProgressListener | None
) -> Iterator[tuple[Platform, Meter]]:
    meter = Meter(progress)
    with Platform(settings or PlatformSettings.from_environment(), meter) as platform:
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
    with tempfile.TemporaryDirectory(prefix="osdu-ingest-") as folder:
        partition = platform.settings.partition if platform else partition
        yield _Run(WorkFolder(folder), found, options or LoadOptions(), meter, platform, partition)
