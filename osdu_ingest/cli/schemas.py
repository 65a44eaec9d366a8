"""The command that saves a platform's schemas."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from osdu_ingest.cli import options
from osdu_ingest.cli.help_layout import command
from osdu_ingest.cli.streams import say
from osdu_ingest.cli.values import take_load_options, take_platform_settings
from osdu_ingest.common.phrases import counted

_EXAMPLE = "schemas pull manifests/ --to schemas/"


@command(
    examples=[_EXAMPLE],
    sections={
        options.OUTPUTS: [
            click.option(
                "--to",
                type=click.Path(file_okay=False, path_type=Path),
                default="schemas",
                metavar="FOLDER",
                help="Save the schemas in this folder. The default is ./schemas.",
            )
        ],
        options.TABLES: options.tables,
        options.FILLING_IN: options.filling_in,
        options.CHECKS: [*options.checks, options.idle_on_drift, options.idle_on_edit],
        options.PLATFORM: options.platform,
    },
)
@options.sources
def pull(sources: Sequence[str], to: Path, **values: Any) -> int:
    """Save the schema of each kind in the sources.

    Each SOURCE is a manifest, a table, a folder of them or a URL. Afterwards 'osdu-ingest validate --schemas FOLDER'
    can check such records without a platform.
    """
    from osdu_ingest import api

    settings, load_options = take_platform_settings(values), take_load_options(values)
    saved = api.pull_schemas(*sources, to=to, settings=settings, options=load_options, **values)
    unknown = [kind for kind, path in saved.items() if path is None]
    say(f"Saved {counted(len(saved) - len(unknown), 'schema')} in {to}.")
    for kind in unknown:
        say(f"The platform has no schema for {kind}. Check the kind's spelling and version.")
    return 1 if unknown else 0


@click.group(commands=[pull], epilog=f"Example: osdu-ingest {_EXAMPLE}")
def schemas() -> None:
    """Save a platform's schemas, to check records without it."""
