"""Shows a run's progress while it lasts, and its summary afterwards."""

import shlex
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from osdu_ingest.cli.streams import say
from osdu_ingest.common.locations import descriptor_of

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

    undo = f"osdu-ingest undo {report.run}"
    say_result(render_text(report, colour=True).replace(undo, " ".join([undo, *_options_that_find_the_run()])))
    return report.exit_code


def say_result(text: str) -> None:
    """If an output goes to /dev/stdout, it has that stream to itself, so that another program can read it."""
    values = click.get_current_context().params
    outputs = [*values["report_to"], values.get("rejected_to"), values.get("resolved_to")]
    say(text, err=1 in map(descriptor_of, filter(None, outputs)))


def _options_that_find_the_run() -> Iterator[str]:
    """Without them, the summary's command would look in another history."""
    context = click.get_current_context()
    for name in "history", "url", "partition":
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            yield f"--{name} {shlex.quote(context.params[name])}"
