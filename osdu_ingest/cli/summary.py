"""Shows a run's progress while it lasts, and its summary afterwards."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from osdu_ingest.cli.streams import say

if TYPE_CHECKING:
    from osdu_ingest.report.model import Report


def watched(action: Callable[..., "Report"], *arguments: Any, **values: Any) -> "Report":
    """A run that ends in an error still says how far it got."""
    from osdu_ingest.cli.progress import progress_bars
    from osdu_ingest.stages.outputs import Interrupted, OutputError

    try:
        with progress_bars() as progress:
            return action(*arguments, progress=progress, **values)
    except (Interrupted, OutputError) as stopped:
        summarise(stopped.report)
        raise


def summarise(report: "Report") -> int:
    from osdu_ingest.report.text import render_text

    say(render_text(report, colour=True))
    return report.exit_code
