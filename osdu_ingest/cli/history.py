"""The command that shows the history."""

import sys
from contextlib import suppress

import click

from osdu_ingest.cli import options


@click.command()
@click.argument("subject", metavar="[RUN or RECORD_ID]", required=False)
@click.option(
    "--format", "file_format", type=click.Choice(["text", "json", "csv"]), default="text", help="Default: text."
)
@options.history
@options.url
@options.partition
def history(subject: str | None, file_format: str, history: str | None, url: str | None, partition: str | None) -> int:
    """List the runs, one run's writes, or one record's story.

    It needs no token and does not call the platform.
    """
    from osdu_ingest.api import read_history
    from osdu_ingest.cli.history_formats import FORMATS

    account = read_history(subject, url=url, partition=partition, history=history)
    with suppress(BrokenPipeError):  # a reader such as head has seen enough
        sys.stdout.buffer.writelines(map(str.encode, FORMATS[file_format](account)))
    return 0
