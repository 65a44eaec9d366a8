"""The `demo` command."""

from collections.abc import Sequence

from osdu_ingest.cli import options
from osdu_ingest.cli.help_layout import command
from osdu_ingest.cli.streams import say


@command(examples=["demo --report report.html"], sections={options.OUTPUTS: [options.report]})
def demo(report_to: Sequence[str]) -> None:
    """Watch Airflow load sample records into a sandbox.

    It starts a temporary Airflow and a stand-in platform on this machine, runs the DAG Osdu_ingest and shows the
    result. It needs no settings, and leaves your own Airflow and platform alone.
    """
    from osdu_ingest.demo.show import run_demo
    from osdu_ingest.stages.outputs import Outputs

    outputs = Outputs(report_to)
    outputs.check()
    outputs.deliver(run_demo(say))
