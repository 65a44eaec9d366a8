"""The commands that read records and give a report: `run`, `validate` and `verify`."""

from collections.abc import Sequence
from typing import Any

import click

from osdu_ingest.cli import options
from osdu_ingest.cli.help_layout import command
from osdu_ingest.cli.summary import say_result, summarise, watched
from osdu_ingest.cli.values import take_history, take_load_options, take_platform_settings


@command(
    examples=[
        "run manifests/ --dry-run",
        "run manifests/ --report report.html --rejected rejected.json",
        "run logs.xlsx --map map.yaml --files logs/",
    ],
    sections={
        "Trying it first": [options.dry_run],
        options.OUTPUTS: options.outputs,
        options.TABLES: options.tables,
        options.FILLING_IN: options.filling_in,
        options.DATA_FILES: [
            options.files,
            options.flag("--download", "With --files, download the stored files, and upload any that is damaged."),
        ],
        options.CHECKS: [*options.checks, options.schemas],
        options.LOADING_AGAIN: [
            options.on_drift,
            options.on_edit,
            options.history,
            options.no_history,
            options.flag("--reindex", "Write an unchanged record again if Search does not show its latest version."),
        ],
        "Records that have left the sources": options.pruning,
        options.PLATFORM: options.platform,
    },
)
@options.sources
def run(sources: Sequence[str], **values: Any) -> int:
    """Check records and store them on the platform.

    Each SOURCE is a manifest, a table, a folder of them or a URL. A record with a mistake is rejected, with the
    reason, and the others are stored. With --files, data files are uploaded too. It is safe to run the same command
    again, because it writes only what differs.

    To sign in, set OSDU_TOKEN, or else OSDU_TOKEN_URL, OSDU_CLIENT_ID and OSDU_CLIENT_SECRET.
    """
    from osdu_ingest import api

    return summarise(watched(api.ingest, *sources, **_with_settings(values)))


@command(
    examples=["validate manifests/ --schemas schemas/ --report report.html"],
    sections={
        options.CHECKS: [
            options.once(
                "--schemas",
                type=options.FOLDER,
                metavar="FOLDER",
                required=True,
                help="The folder of schemas. 'osdu-ingest schemas pull' fills one from a platform.",
            ),
            options.partition,
            *options.checks,
            options.idle_on_drift,
            options.idle_on_edit,
        ],
        options.OUTPUTS: options.outputs,
        options.TABLES: options.tables,
        options.FILLING_IN: options.filling_in,
        options.DATA_FILES: [options.files],
    },
)
@options.sources
def validate(sources: Sequence[str], **values: Any) -> int:
    """Check records without a platform.

    Each SOURCE is a manifest, a table, a folder of them or a URL. Records are checked against their schemas and
    against each other. To check legal tags and references to stored records too, use 'osdu-ingest run --dry-run'.
    """
    from osdu_ingest import api

    load_options = take_load_options(values)
    return summarise(watched(api.validate, *sources, options=load_options, **values))


@command(
    examples=["verify manifests/", "verify manifests/ --search --files logs/ --download"],
    sections={
        "Checking Search too": [
            options.flag("--search", "Also check that Search shows the latest version of each record."),
            click.option(
                "--search-seconds",
                type=float,
                metavar="N",
                help="Give Search this long to catch up. The default is 60.",
            ),
        ],
        options.DATA_FILES: [
            options.files,
            options.flag("--download", "Download each stored data file, and compare it with the one in --files."),
        ],
        options.OUTPUTS: [options.report],
        options.TABLES: options.tables,
        options.FILLING_IN: options.filling_in,
        options.CHECKS: [*options.checks, options.schemas],
        options.LOADING_AGAIN: [options.idle_on_drift, options.on_edit, options.history, options.no_history],
        options.PLATFORM: options.platform,
    },
)
@options.sources
def verify(sources: Sequence[str], **values: Any) -> int:
    """Compare records with what the platform holds.

    It lists each record that is missing from the platform, differs there or would be rejected, and changes nothing.
    Give it the same sources that you gave to 'osdu-ingest run', and the same options for reading and filling them in.
    """
    from osdu_ingest import api
    from osdu_ingest.cli.differences import differences_text

    report = watched(api.verify, *sources, **_with_settings(values))
    if report.status in ("no-input", "unfinished"):
        return summarise(report)
    say_result(differences_text(report))
    return report.exit_code


def _with_settings(values: dict[str, Any]) -> dict[str, Any]:
    take_history(values)
    taken = {"settings": take_platform_settings(values), "options": take_load_options(values)}
    return values | taken
