"""The command that renders a saved report."""

import click

from osdu_ingest.cli.options import once
from osdu_ingest.cli.streams import print_bytes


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
    from osdu_ingest.report.files import render_in_pieces
    from osdu_ingest.report.model import Report
    from osdu_ingest.stages.outputs import Outputs

    outputs = Outputs(output or (), inputs=[file])
    outputs.check([locate(file)])
    saved = Report.read(locate(file))
    if output:
        outputs.deliver(saved, file_format=file_format)
    else:
        print_bytes(render_in_pieces(saved, file_format or "text"))
