"""The command that renders a saved report."""

import sys
from contextlib import suppress

import click

from osdu_ingest.cli.options import once


@click.command()
@click.argument("file")
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["text", "html", "csv"]),
    help="Default: by the output's suffix, or text.",
)
@once("--output", "-o", metavar="FILE", help="Write to this file, not to standard output.")
def report(file: str, file_format: str | None, output: str | None) -> None:
    """Render a saved JSON report as text, a page or a table."""
    from osdu_ingest.common.locations import locate
    from osdu_ingest.report.files import render_in_pieces, write_report
    from osdu_ingest.report.model import Report
    from osdu_ingest.report.outputs import check_outputs

    check_outputs([output], [locate(file)])
    saved = Report.read(locate(file))
    if output:
        write_report(saved, locate(output), file_format)
    else:
        with suppress(BrokenPipeError):  # a reader such as head has seen enough
            sys.stdout.buffer.writelines(render_in_pieces(saved, file_format or "text"))
