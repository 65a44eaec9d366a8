"""The command that renders a saved report."""

import click

from osdu_ingest.cli.help_layout import command
from osdu_ingest.cli.options import once
from osdu_ingest.cli.streams import print_bytes


@command(
    examples=["report report.json", "report report.json --output report.html"],
    sections={
        "What is written": [
            once("--output", "-o", metavar="FILE", help="Write to this file. Without it, the report is printed."),
            click.option(
                "--format",
                "file_format",
                type=click.Choice(["text", "html", "csv"]),
                help="Use this format. By default the ending of --output decides, and a printed report is text.",
            ),
        ]
    },
)
@click.argument("file")
def report(file: str, file_format: str | None, output: str | None) -> None:
    """Turn a saved report into text, a web page or a table.

    FILE is a JSON report, such as 'osdu-ingest run --report report.json' writes.
    """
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
