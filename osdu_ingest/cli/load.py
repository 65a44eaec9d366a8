"""The commands that read manifests."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from osdu_ingest.cli import options
from osdu_ingest.cli.streams import say
from osdu_ingest.cli.summary import summarise, watched
from osdu_ingest.common.phrases import counted, printable

if TYPE_CHECKING:
    from osdu_ingest.report.model import Report


@click.command()
@options.sources
@options.dry_run
@options.naming
@click.option("--download", is_flag=True, help="With --files, download stored files and upload damaged ones again.")
@click.option("--reindex", is_flag=True, help="Write unchanged records again if Search lacks their latest version.")
@options.files
@options.report
@options.manifests
@options.tables
@options.reading
@options.history
@options.no_history
@options.schemas
@options.platform
def run(sources: Sequence[str], **values: Any) -> int:
    """Ingest files, folders or URLs as one load.

    The token comes from OSDU_TOKEN, or from OSDU_TOKEN_URL, OSDU_CLIENT_ID and OSDU_CLIENT_SECRET.
    """
    from osdu_ingest import api

    options.take_history(values)
    settings = options.take_platform_settings(values)
    return summarise(_carry_out(api.ingest, sources, values | {"settings": settings}))


@click.command()
@options.sources
@options.once("--schemas", type=options.FOLDER, required=True, help="The folder of schemas; see `schemas pull`.")
@options.files
@options.report
@options.manifests
@options.tables
@options.reading
@options.partition
def validate(sources: Sequence[str], **values: Any) -> int:
    """Check schemas, and references inside the load, offline."""
    from osdu_ingest import api

    return summarise(_carry_out(api.validate, sources, values))


@click.command()
@options.sources
@click.option("--download", is_flag=True, help="With --files, also download each stored file and check its bytes.")
@click.option("--search", is_flag=True, help="Also confirm that Search shows each record's latest version.")
@click.option("--search-seconds", type=float, metavar="N", help="How long --search waits for Search. Default: 60.")
@options.files
@options.report
@options.tables
@options.reading
@options.history
@options.no_history
@options.schemas
@options.platform
def verify(sources: Sequence[str], **values: Any) -> int:
    """List each record that is missing from the platform or differs."""
    from osdu_ingest import api
    from osdu_ingest.report.sentences import REINDEX, files_line, headline, reupload_remedy

    options.take_history(values)
    settings = options.take_platform_settings(values)
    report = _carry_out(api.verify, sources, values | {"settings": settings})
    if report.status in ("no-input", "unfinished"):
        return summarise(report)
    unindexed = report.ids.get("unindexed", ())
    damaged = report.uploads.damaged if report.uploads else {}
    lines = [
        *(f"missing     {record_id}" for record_id in report.ids.get("missing", ())),
        *(f"differs     {change.id} at {', '.join(change.paths)}" for change in report.changes),
        *(f"differs     {record_id}: {fault}" for record_id, fault in damaged.items()),
        *(f"unindexed   {record_id}" for record_id in unindexed),
        *(f"rejected    {record.id or record.source}: {record.findings[0].message}" for record in report.rejected),
        *(f"warning     {warning.title}" for warning in report.warnings),
        *(f"unreadable  {file.source}: {file.findings[0].message}" for file in report.rejected_files),
        *([REINDEX] if unindexed else []),
        *filter(None, [reupload_remedy(report), files_line(report)]),
    ]
    say("\n".join(map(printable, [*lines, headline(report)])))
    return report.exit_code


@click.group()
def schemas() -> None:
    """Save schemas for offline checks."""


@schemas.command()
@options.sources
@click.option(
    "--to",
    type=click.Path(file_okay=False, path_type=Path),
    default="schemas",
    show_default=True,
    help="The folder to fill.",
)
@options.tables
@options.reading
@options.platform
def pull(sources: Sequence[str], to: Path, **values: Any) -> int:
    """Save the schemas that the sources need, for `validate --schemas`."""
    from osdu_ingest import api

    settings = options.take_platform_settings(values)
    load_options = options.take_load_options(values)
    saved = api.pull_schemas(*sources, to=to, settings=settings, options=load_options, **values)
    unknown = [kind for kind, path in saved.items() if path is None]
    say(f"Saved {counted(len(saved) - len(unknown), 'schema')} in {to}.")
    for kind in unknown:
        say(f"The platform has no schema for {kind}.")
    return 1 if unknown else 0


def _carry_out(action: Callable[..., "Report"], sources: Sequence[str], values: dict[str, Any]) -> "Report":
    load_options = options.take_load_options(values)
    return watched(action, *sources, options=load_options, **values)
