"""The `demo` command."""

from collections.abc import Sequence

import click

from osdu_ingest.cli import options


@click.command()
@options.report
def demo(report_to: Sequence[str]) -> None:
    """Run the Osdu_ingest DAG on sample manifests, in a temporary Airflow against a sandbox."""
    from osdu_ingest.common.locations import locate
    from osdu_ingest.demo.show import run_demo
    from osdu_ingest.report.files import write_report
    from osdu_ingest.report.outputs import check_outputs

    check_outputs(report_to, ())
    report = run_demo(click.echo)
    for location in report_to:
        write_report(report, locate(location))
