"""The command that takes a run back."""

from typing import Any

import click

from osdu_ingest.cli import options
from osdu_ingest.cli.help_layout import command
from osdu_ingest.cli.summary import summarise, watched
from osdu_ingest.cli.values import take_platform_settings


@command(
    examples=["undo RUN --dry-run", "undo RUN --report undo.html"],
    sections={
        "Trying it first": [options.dry_run],
        "Finding the run": [options.history],
        options.OUTPUTS: [options.report],
        options.PLATFORM: options.platform,
    },
)
@click.argument("run")
def undo(run: str, **values: Any) -> int:
    """Take back what an earlier run did.

    Records that the run created are soft-deleted, and those that it updated or deleted are restored. RUN is the run's
    id, or enough of its start to tell it from others. The run printed it, and 'osdu-ingest history' lists all ids.

    A record that has changed since, or that another record still refers to, is left as it is. The summary names it,
    and the exit code is then 1.
    """
    from osdu_ingest import api

    settings = take_platform_settings(values)
    return summarise(watched(api.undo, run, settings=settings, **values))
