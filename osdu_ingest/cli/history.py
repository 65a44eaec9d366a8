"""The command that shows the history."""

import click

from osdu_ingest.cli import options
from osdu_ingest.cli.help_layout import command
from osdu_ingest.cli.streams import print_bytes


@command(
    examples=["history", "history opendes:master-data--Well:heron-1", "history RUN --format csv > changes.csv"],
    sections={
        "What is printed": [
            click.option(
                "--format",
                "file_format",
                type=click.Choice(["text", "json", "csv"]),
                default="text",
                help="Print in this format. The default is text.",
            )
        ],
        "Finding the history": [options.history, options.url, options.partition],
    },
)
@click.argument("subject", metavar="[RUN or RECORD_ID]", required=False)
def history(subject: str | None, file_format: str, history: str | None, url: str | None, partition: str | None) -> int:
    """Show what earlier runs wrote.

    Alone, it lists the runs. With a run's id, it lists what that run wrote. With a record's id, it lists each change
    that your runs made to that record.

    Each platform and partition has its own history, so it needs their names. It needs no token, and does not call
    the platform.
    """
    from osdu_ingest.api import read_history
    from osdu_ingest.cli.history_formats import FORMATS

    account = read_history(subject, url=url, partition=partition, history=history)
    print_bytes(map(str.encode, FORMATS[file_format](account)))
    return 0
