"""The Python API: name the sources, get the report."""

import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypedDict, TypeVar, Unpack

from osdu_ingest.errors import UsageError
from osdu_ingest.history.account import Account, account_of
from osdu_ingest.history.history import History, history_root
from osdu_ingest.inputs.data_folder import DataFolder
from osdu_ingest.inputs.remote import url_source
from osdu_ingest.inputs.sources import Input, find_sources
from osdu_ingest.inputs.tables.options import MapChoice, TableOptions
from osdu_ingest.platform.services import Platform
from osdu_ingest.records.ids import PARTITION
from osdu_ingest.report.build import build_report
from osdu_ingest.report.model import Report
from osdu_ingest.settings import AuthSettings, LoadOptions, PlatformSettings
from osdu_ingest.stages.local_run import LocalRun
from osdu_ingest.stages.outputs import Location, Outputs
from osdu_ingest.stages.pipeline import STOPPED, Job
from osdu_ingest.stages.schema_pull import save_schemas_of
from osdu_ingest.state.meter import Meter, ProgressListener
from osdu_ingest.state.work_folder import WorkFolder

Given = TypeVar("Given")
HistoryChoice = Location | bool | None
"""Where the history is kept. By default that is OSDU_HISTORY or the user's state folder, and False keeps none."""

_SEARCH_SECONDS = 60


class TableKeywords(TypedDict, total=False):
    """How tables are read: by `map`, which is a file or its parsed content, or as records of one `kind`."""

    kind: str | None
    map: MapChoice | None
    encoding: str | None
    sheet: str | None


def ingest(
    *sources: Input,
    settings: PlatformSettings | None = None,
    options: LoadOptions | None = None,
    schemas: Location | None = None,
    files: Location | None = None,
    report_to: Location | Sequence[Location] = (),
    rejected_to: Location | None = None,
    resolved_to: Location | None = None,
    progress: ProgressListener | None = None,
    reindex: bool = False,
    download: bool = False,
    history: HistoryChoice = None,
    **tables: Unpack[TableKeywords],
) -> Report:
    """Load the sources as one. Rejections and outages are in the report; only wrong usage raises UsageError.

    Settings default to the environment's, and schemas to the Schema service's. With `reindex`, a stored record whose
    latest version Search does not show is written again even if it is unchanged. With `files`, the files that
    datasets describe are uploaded from that folder. With `download` too, the files that the platform seems to have
    are downloaded first, and uploaded again if they are absent or have other bytes. Tables are read by
    `map` or `kind`, with `encoding` and `sheet`.
    """
    outputs = Outputs(report_to, rejected_to, resolved_to, inputs=[*sources, schemas, tables.get("map")])
    with (
        _connected(settings, progress) as (platform, meter),
        _started(sources, tables, options, meter, platform, history=history, files=files, download=download) as run,
    ):
        return replace(run, reindex=reindex).carry_out(None, schemas, outputs)


def validate(
    *sources: Input,
    schemas: Location,
    partition: str | None = None,
    options: LoadOptions | None = None,
    files: Location | None = None,
    report_to: Location | Sequence[Location] = (),
    rejected_to: Location | None = None,
    resolved_to: Location | None = None,
    progress: ProgressListener | None = None,
    **tables: Unpack[TableKeywords],
) -> Report:
    """Check schemas, and references inside the load, with no platform. Sound records count as `valid`."""
    outputs = Outputs(report_to, rejected_to, resolved_to, inputs=[*sources, schemas, tables.get("map")])
    if (rejected_to or resolved_to) and not partition:
        raise UsageError("--rejected and --resolved write ids, which start with the data partition. Add --partition.")
    if partition and not PARTITION.fullmatch(partition):
        raise UsageError(f"The partition {partition!r} may hold only letters, digits, underscores, dots and hyphens.")
    with _started(
        sources, tables, _without_writing(options), Meter(progress), None, partition=partition, files=files
    ) as run:
        return run.carry_out("validate", schemas, outputs)


def verify(
    *sources: Input,
    settings: PlatformSettings | None = None,
    options: LoadOptions | None = None,
    schemas: Location | None = None,
    files: Location | None = None,
    report_to: Location | Sequence[Location] = (),
    progress: ProgressListener | None = None,
    search: bool = False,
    search_seconds: float | None = None,
    download: bool = False,
    history: HistoryChoice = None,
    **tables: Unpack[TableKeywords],
) -> Report:
    """Compare the platform with what a load would store. A sound record is `unchanged`, `missing` or `different`.

    With `search`, it is `unindexed` if Search does not show its latest version within `search_seconds` (default 60).
    With `files`, datasets are compared by their checksums, and with `download` by their stored bytes too.
    """
    outputs = Outputs(report_to, inputs=[*sources, schemas, tables.get("map")])
    if search_seconds is None:
        search_seconds = _SEARCH_SECONDS if search else None
    elif not search:
        raise UsageError("--search-seconds has no effect without --search. Add --search.")
    elif not (isinstance(search_seconds, int | float) and 0 <= search_seconds < math.inf):
        raise UsageError(f"--search-seconds must be a number from 0 upwards, not {search_seconds!r}.")
    options = _without_writing(options).model_copy(update={"on_drift": "overwrite"})  # whoever made a difference
    with (
        _connected(settings, progress) as (platform, meter),
        _started(sources, tables, options, meter, platform, history=history, files=files, download=download) as run,
    ):
        return replace(run, search_seconds=search_seconds).carry_out("verify", schemas, outputs)


def undo(
    run: str,
    *,
    settings: PlatformSettings | None = None,
    history: HistoryChoice = None,
    dry_run: bool = False,
    report_to: Location | Sequence[Location] = (),
    progress: ProgressListener | None = None,
) -> Report:
    """Soft-delete what a run created, and restore what it updated or pruned. A unique start of its id will do.

    A record that has changed since, or that another still refers to, is left as it is and counts as `rejected`.
    """
    from osdu_ingest.stages.undo.stage import undo_run  # it brings all of saving, which `validate` can do without

    outputs = Outputs(report_to)
    if not isinstance(run, str):
        raise UsageError(f"Expected the id of a run, such as a report's `run`, not {run!r}.")
    with (
        _connected(settings, progress) as (platform, meter),
        _work_folder() as work,
        _history(history, platform) as past,
    ):
        outputs.check()
        load = undo_run(run, Job(work, platform, meter, history=past), dry_run)
        with suppress(KeyboardInterrupt):
            if load.state.outage != STOPPED:
                return outputs.deliver(build_report(load))
        return outputs.deliver(build_report(load), interrupted=True)


def pull_schemas(
    *sources: Input,
    to: Location,
    settings: PlatformSettings | None = None,
    options: LoadOptions | None = None,
    **tables: Unpack[TableKeywords],
) -> dict[str, Path | None]:
    """Save the schema of each kind in the sources. Gives its file, or None for an unknown kind."""
    options = _without_writing(options)
    with (
        _connected(settings, None) as (platform, meter),
        _started(sources, tables, options, meter, platform) as run,
    ):
        return save_schemas_of(run.read(None), platform.schemas, Path(to))


def read_history(
    subject: str | None = None,
    *,
    url: str | None = None,
    partition: str | None = None,
    settings: PlatformSettings | None = None,
    history: Location | None = None,
) -> Account:
    """All runs; for a run's id, its writes; for a record's id, its story. It needs no token and makes no call.

    The platform is that of `settings`, or else of `url` and `partition`, which default to the environment's.
    """
    if settings and (url or partition):
        raise UsageError("Give either settings, or url and partition, but not both.")
    unsigned = partial(PlatformSettings.from_environment, url=url, partition=partition, auth=AuthSettings.of(token="-"))
    with History(history_root(history), _checked(settings, PlatformSettings, unsigned)) as past:
        return account_of(past, subject)


def _without_writing(options: LoadOptions | None) -> LoadOptions:
    return _checked(options, LoadOptions, LoadOptions).model_copy(
        update={"dry_run": True, "name": None, "prune": False}
    )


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
    table_keywords: TableKeywords,
    options: LoadOptions | None,
    meter: Meter,
    platform: Platform | None,
    *,
    partition: str | None = None,
    history: HistoryChoice = False,
    files: Location | None = None,
    download: bool = False,
) -> Iterator[LocalRun]:
    if unknown := sorted(table_keywords.keys() - TableKeywords.__optional_keys__):
        raise TypeError(f"Got an unexpected keyword argument {unknown[0]!r}.")
    tables = TableOptions.of(**table_keywords)
    if download and not files:
        raise UsageError("--download compares the stored data files with your own, so it needs --files.")
    found = find_sources(sources, partial(url_source, platform=platform, meter=meter), tables=tables)
    with (
        _work_folder() as work,
        _history(history, platform) as past,
    ):
        partition = platform.settings.partition if platform else partition
        options = _checked(options, LoadOptions, LoadOptions)
        folder = DataFolder(files) if files else None
        yield LocalRun(work, found, options, meter, platform, partition, past, folder, download, tables)


@contextmanager
def _work_folder() -> Iterator[WorkFolder]:
    with tempfile.TemporaryDirectory(prefix="osdu-ingest-", ignore_cleanup_errors=True) as folder:
        yield WorkFolder(folder)


def _history(choice: HistoryChoice, platform: Platform | None) -> AbstractContextManager[History | None]:
    if choice is False or not platform:
        return nullcontext()
    return History(history_root(None if choice is True else choice), platform.settings)
