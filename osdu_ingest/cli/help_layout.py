"""Lays out a command's help: its options under headings, and then examples."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class Command(click.Command):
    """A command whose options stand under headings."""

    sections: dict[str, list[click.Parameter]]
    examples: Sequence[str]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Examples" if len(self.examples) > 1 else "Example"):
            for example in self.examples:
                formatter.write(f"  osdu-ingest {example}\n")
        for heading, options in self.sections.items():
            with formatter.section(heading):
                formatter.write_dl([row for option in options if (row := option.get_help_record(ctx))], col_max=24)


def command(
    examples: Sequence[str], sections: Mapping[str, Sequence[Decorator]], **attributes: Any
) -> Callable[[Callable[..., Any]], Command]:
    """In place of `click.command`. `sections` has the options by their heading."""

    def build(function: Callable[..., Any]) -> Command:
        built = click.command(cls=Command, **attributes)(function)
        built.examples, built.sections = examples, {}
        for heading, options in sections.items():
            first = len(built.params)
            for add_option in options:
                add_option(built)
            built.sections[heading] = built.params[first:]
        return built

    return build
