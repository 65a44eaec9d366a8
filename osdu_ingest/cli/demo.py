"""The `demo` command."""

from collections.abc import Sequence
from pathlib import Path

import click

from osdu_ingest.cli import options


@click.command()
@options.report
def demo(report_files: Sequence[Path]) -> None:
    """Run the Osdu_ingest DAG on sample manifests, in a temporary Airflow against a sandbox."""
    from osdu_ingest.demo.show import run_demo
    from osdu_ingest.report.files import write_report

    report = run_demo(click.echo)
    for path in report_files:
        write_report(report, path)
