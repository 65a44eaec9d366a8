"""The command that takes a run back."""

from typing import Any

import click

from osdu_ingest.cli import options
from osdu_ingest.cli.summary import summarise, watched


@click.command()
@click.argument("run")
@options.dry_run
@options.report
@options.history
@options.platform
def undo(run: str, **values: Any) -> int:
    """Soft-delete what a run created, and restore what it updated or pruned.

    RUN is the id in the run's summary, or a unique start of it. A record that has changed since, or that another
    still refers to, is left as it is and named, and the exit code is then 1.
    """
    from osdu_ingest import api

    settings = options.take_platform_settings(values)
    return summarise(watched(api.undo, run, settings=settings, **values))
