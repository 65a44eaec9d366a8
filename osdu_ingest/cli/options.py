"""Options that several commands share. Their names are those of the settings that they become."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from osdu_ingest.settings import LoadOptions, PlatformSettings

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


class OutputFile(click.Path):
    """Checked before the load starts: learning afterwards that the report cannot be written is too late."""

    def __init__(self) -> None:
        super().__init__(dir_okay=False, writable=True, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(value).absolute()
        folder = next(parent for parent in path.parents if parent.exists())
        if not path.exists() and not (folder.is_dir() and os.access(folder, os.W_OK)):
            self.fail(f"nothing can be written in {folder}.", param, ctx)
        return super().convert(value, param, ctx)


def _all(*decorators: Decorator) -> Decorator:
    def apply(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _variables(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if malformed := [pair for pair in pairs if "=" not in pair[1:]]:
        raise click.BadParameter(f"{malformed[0]!r} is not NAME=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs)


sources = click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
partition = click.option("--partition", envvar="OSDU_PARTITION", show_envvar=True, help="The data partition.")

platform = _all(
    click.option(
        "--url", envvar="OSDU_URL", show_envvar=True, help="The platform's host, such as https://osdu.example.com."
    ),
    partition,
    click.option("--concurrency", type=int, metavar="N", help="Writes in flight at most. Default: 8."),
    click.option("--retry-seconds", type=float, metavar="N", help="How long an outage is waited out. Default: 120."),
    click.option("--timeout-seconds", type=float, metavar="N", help="How long a reply is waited for. Default: 120."),
)
reading = _all(
    click.option("--var", "variables", multiple=True, metavar="NAME=VALUE", callback=_variables, help="Set {{NAME}}."),
    click.option("--owner", "owners", multiple=True, metavar="GROUP", help="Fill an empty acl.owners."),
    click.option("--viewer", "viewers", multiple=True, metavar="GROUP", help="Fill an empty acl.viewers."),
    click.option("--legal-tag", "legal_tags", multiple=True, metavar="TAG", help="Fill empty legal tags."),
    click.option("--country", "countries", multiple=True, metavar="CODE", help="Fill empty countries."),
    click.option("--overwrite", is_flag=True, help="Let those four replace what a record already has."),
    click.option("--from-partition", metavar="NAME", help="Move ids and references from this partition."),
    click.option(
        "--on-conflict",
        type=click.Choice(["reject", "first", "last"]),
        help="Which copy wins when one id has different contents. Default: reject all.",
    ),
)
report = click.option(
    "--report",
    "report_files",
    type=OutputFile(),
    multiple=True,
    help="Write the report: a page if FILE ends in .html, a table for .csv, else JSON. Repeatable.",
)
manifests = _all(
    click.option(
        "--rejected", "rejected_to", type=OutputFile(), help="Write the rejected records, to correct and load."
    ),
    click.option(
        "--resolved", "resolved_to", type=OutputFile(), help="Write the whole load with derived ids filled in."
    ),
)


def take_load_options(values: dict[str, Any]) -> "LoadOptions":
    from osdu_ingest.settings import LoadOptions

    return LoadOptions.of(**{name: values.pop(name, None) for name in LoadOptions.model_fields})


def take_platform_settings(values: dict[str, Any]) -> "PlatformSettings":
    from osdu_ingest.settings import PlatformSettings

    return PlatformSettings.from_environment(**{name: values.pop(name, None) for name in PlatformSettings.model_fields})
