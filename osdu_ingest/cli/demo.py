"""The `demo` command."""

from collections.abc import Sequence

import click

from osdu_ingest.cli import options
from osdu_ingest.cli.streams import say


@click.command()
@options.report
def demo(report_to: Sequence[str]) -> None:
    """Run the Osdu_ingest DAG on sample manifests, in a temporary Airflow against a sandbox."""
    from osdu_ingest.demo.show import run_demo
    from osdu_ingest.stages.outputs import Outputs

    outputs = Outputs(report_to)
    outputs.check()
    outputs.deliver(run_demo(say))
