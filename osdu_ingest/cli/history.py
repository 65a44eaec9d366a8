"""The command that shows the history."""

import click

from osdu_ingest.cli import options
from osdu_ingest.cli.streams import print_bytes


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
    print_bytes(map(str.encode, FORMATS[file_format](account)))
    return 0
