"""Moves earlier outputs away before the command line is checked, so that even a mistyped option leaves none."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from osdu_ingest.cli.streams import say
from osdu_ingest.common.phrases import printable
from osdu_ingest.errors import UsageError

_REPORTS, _RECORDS = ("report_to", "output"), ("rejected_to", "resolved_to")


@contextmanager
def earlier_outputs_set_aside(group: click.Group, arguments: Sequence[str]) -> Iterator[None]:
    """If the command then writes no new file in an earlier one's place, this says where the earlier one is."""
    values, other_words = _read_leniently(group, arguments)

    def given(*names: str) -> list[str]:
        found = (values.get(name) for name in names)
        words = (word for each in found for word in (each if isinstance(each, list | tuple) else [each]))
        return [word for word in words if isinstance(word, str)]

    if set(group.context_settings["help_option_names"]).intersection(arguments) or not given(*_REPORTS, *_RECORDS):
        yield
        return
    from osdu_ingest.stages.outputs import Outputs

    sources = [*given("sources", "file"), *other_words]
    inputs = [*sources, *given("map", "schemas")] if sources else []
    outputs = [
        Outputs(given(*_REPORTS), inputs=inputs),
        *(Outputs((), each, inputs=inputs) for each in given(*_RECORDS)),
    ]
    refusal = ""
    try:
        yield
    except UsageError as error:
        refusal = str(error)  # it may name the same faults
        raise
    finally:
        for path, place in (move for each in outputs for move in each.moved.items()):
            if not path.exists():
                say(printable(f"This run wrote no {path}. The earlier file is now {place}."), err=True)
        for fault in (fault for each in outputs for fault in each.faults if fault not in refusal):
            say(printable(fault), err=True)


def _read_leniently(group: click.Group, arguments: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    """The values by their parameters' names, and the words that fit none. A mistyped command is read as `run`."""
    words = list(arguments)
    name = words.pop(0) if words and words[0] in group.commands else "run"
    command = group.commands[name]
    context = click.Context(command, resilient_parsing=True, ignore_unknown_options=True, **group.context_settings)
    values, other_words, _ = command.make_parser(context).parse_args(words)
    return values, other_words
