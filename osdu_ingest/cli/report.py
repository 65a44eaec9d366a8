"""The command that renders a saved report."""

from pathlib import Path

import click

from osdu_ingest.cli.options import OutputFile


@click.command()
@click.argument("file")
@click.option(
    "--format", "form", type=click.Choice(["text", "html", "csv"]), help="Default: by the output's suffix, or text."
)
@click.option("--output", "-o", type=OutputFile(), help="Write to this file, not to standard output.")
def report(file: str, form: str | None, output: Path | None) -> None:
    """Render a saved JSON report as text, a page or a table."""
    from osdu_ingest.locations import locate
    from osdu_ingest.report.files import render, write_report
    from osdu_ingest.report.model import Report

    saved = Report.read(locate(file))
    if output:
        write_report(saved, output, form)
    else:
        click.echo(render(saved, form or "text"), nl=False)
