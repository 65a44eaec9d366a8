"""Options that several commands share. Their names are those of the settings that they become."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from osdu_ingest.settings import LoadOptions, PlatformSettings

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def _all(*decorators: Decorator) -> Decorator:
    def apply(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _variables(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if malformed := [pair for pair in pairs if "=" not in pair[1:]]:
        raise click.BadParameter(f"{malformed[0]!r} is not NAME=VALUE.")
    variables: dict[str, str] = {}
    for name, value in (pair.split("=", 1) for pair in pairs):
        if variables.setdefault(name.strip("{} "), value) != value:
            raise click.BadParameter(f"{name} is given two values.")
    return variables


def once(*names: str, **attributes: Any) -> Decorator:
    """An option that names a file or a folder. Click would let a second one silently replace the first."""

    def only(_: click.Context, __: click.Parameter, values: tuple[Any, ...]) -> Any:
        if len(set(values)) > 1:
            raise click.BadParameter("it may be given only once.")
        return values[0] if values else None

    return click.option(*names, multiple=True, callback=only, **attributes)


sources = click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
url = click.option(
    "--url", envvar="OSDU_URL", show_envvar=True, help="The platform's host, such as https://osdu.example.com."
)
partition = click.option("--partition", envvar="OSDU_PARTITION", show_envvar=True, help="The data partition.")

platform = _all(
    url,
    partition,
    click.option("--concurrency", type=int, metavar="N", help="Never have more writes in flight. Default: 64."),
    click.option("--batch-size", type=int, metavar="N", help="Never put more records in one write. Default: 500."),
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
    click.option(
        "--from-partition", multiple=True, metavar="NAME", help="Move ids and references from this partition."
    ),
    click.option(
        "--reference-whitelist",
        multiple=True,
        metavar="REGEX",
        help="Leave unchecked the references that its group (?P<value>...) matches in a record's JSON.",
    ),
    click.option(
        "--on-drift",
        type=click.Choice(["merge", "overwrite", "reject"]),
        help="For a record that somebody else changed on the platform: keep both changes (the default), let the "
        "source win, or reject it.",
    ),
    click.option(
        "--on-edit",
        type=click.Choice(["reject", "update", "add"]),
        help="For a record without an id that may be a correction of a stored one: reject it (the default), update "
        "the stored one, or add a second one.",
    ),
    click.option("--strict", is_flag=True, help="Reject every record that would get a warning."),
    click.option(
        "--on-conflict",
        type=click.Choice(["reject", "first", "last"]),
        help="Which copy wins when one id has different contents. Default: reject all.",
    ),
)
naming = _all(
    click.option("--name", metavar="NAME", help="Declare the sources to be the whole of this recurring load."),
    click.option("--prune", is_flag=True, help="Soft-delete the records that the named load no longer has."),
    click.option(
        "--max-prune", type=float, metavar="PERCENT", help="Prune nothing if more than this would go. Default: 10."
    ),
)
dry_run = click.option("--dry-run", is_flag=True, help="Predict each outcome and write nothing.")
report = click.option(
    "--report",
    "report_to",
    metavar="FILE",
    multiple=True,
    help="Write the report: a page if FILE ends in .html, a table for .csv, else JSON. Repeatable.",
)
manifests = _all(
    once(
        "--rejected",
        "rejected_to",
        metavar="FILE",
        help="Write the rejected records, or rows if FILE ends in .csv, to correct and load.",
    ),
    once("--resolved", "resolved_to", metavar="FILE", help="Write the whole load with derived ids filled in."),
)
files = once("--files", metavar="FOLDER", help="The folder or object store with the files that datasets describe.")
tables = _all(
    once("--map", metavar="FILE", help="Read tables by this YAML or JSON list of records with {{column}} in them."),
    once("--kind", metavar="KIND", help="Read tables as records of this kind, with columns named as its fields."),
    once("--encoding", metavar="NAME", help="The encoding of CSV files that are not UTF-8, such as cp1252."),
    once("--sheet", metavar="NAME", help="The sheet to read in each workbook."),
)
schemas = once("--schemas", type=FOLDER, help="Take schemas from this folder, not from the Schema service.")
history = once(
    "--history", metavar="FOLDER", help="Where the history is kept. Default: OSDU_HISTORY, or your own folder."
)
no_history = click.option(
    "--no-history", is_flag=True, help="Neither read nor keep a history, which holds the records."
)


def take_history(values: dict[str, Any]) -> None:
    if values.pop("no_history"):
        if values["history"]:
            raise click.UsageError("Give either --history or --no-history.")
        values["history"] = False


def take_load_options(values: dict[str, Any]) -> "LoadOptions":
    from osdu_ingest.settings import LoadOptions

    return LoadOptions.of(**{name: values.pop(name, None) for name in LoadOptions.model_fields})


def take_platform_settings(values: dict[str, Any]) -> "PlatformSettings":
    from osdu_ingest.settings import PlatformSettings

    return PlatformSettings.from_environment(**{name: values.pop(name, None) for name in PlatformSettings.model_fields})
