"""Options that several commands share. Their names are those of the settings that they become."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from osdu_ingest.cli.help_layout import Decorator

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def _variables(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if malformed := [pair for pair in pairs if "=" not in pair[1:]]:
        raise click.BadParameter(f"{malformed[0]!r} is not NAME=VALUE, such as DOMAIN=example.com.")
    variables: dict[str, str] = {}
    for name, value in (pair.split("=", 1) for pair in pairs):
        if variables.setdefault(name.strip("{} "), value) != value:
            raise click.BadParameter(f"{name} is given two different values.")
    return variables


def once(*names: str, **attributes: Any) -> Decorator:
    """An option that names a file or a folder. Click would let a second one silently replace the first."""

    def only(_: click.Context, __: click.Parameter, values: tuple[Any, ...]) -> Any:
        if len(set(values)) > 1:
            raise click.BadParameter("it may be given only once.")
        return values[0] if values else None

    return click.option(*names, multiple=True, callback=only, **attributes)


def repeatable(*names: str, help: str, **attributes: Any) -> Decorator:
    return click.option(*names, multiple=True, help=f"{help} You can repeat this option.", **attributes)


def flag(name: str, help: str) -> Decorator:
    return click.option(name, is_flag=True, help=help)


def _number(name: str, of_type: type, help: str, metavar: str = "N") -> Decorator:
    return click.option(name, type=of_type, metavar=metavar, help=help)


sources = click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
dry_run = flag("--dry-run", "Show what would happen to each record, and change nothing on the platform.")

url = click.option(
    "--url",
    metavar="URL",
    envvar="OSDU_URL",
    help="The platform's address, such as https://osdu.example.com. The default is the variable OSDU_URL.",
)
partition = click.option(
    "--partition",
    metavar="NAME",
    envvar="OSDU_PARTITION",
    help="The data partition, such as opendes. The default is the variable OSDU_PARTITION.",
)
schemas = once("--schemas", type=FOLDER, metavar="FOLDER", help="Read schemas from this folder, not from the platform.")
platform = [
    url,
    partition,
    _number("--concurrency", int, "Send at most this many writes at a time. The default is 64."),
    _number("--batch-size", int, "Put at most this many records in one write. The default is 500."),
    _number("--retry-seconds", float, "Keep trying for this long when the platform is down. The default is 120."),
    _number("--timeout-seconds", float, "Wait this long for each reply. The default is 120."),
]

report = repeatable(
    "--report",
    "report_to",
    metavar="FILE",
    help="Write a report on every record. It is a web page if FILE ends in .html, a table for .csv, the printed "
    "summary for .txt, and otherwise JSON.",
)
outputs = [
    report,
    once(
        "--rejected",
        "rejected_to",
        metavar="FILE",
        help="Write the rejected records to this file, so that you can correct and load them. If you load one table "
        "and FILE ends in .csv, you get its rejected rows.",
    ),
    once(
        "--resolved",
        "resolved_to",
        metavar="FILE",
        help="Write all records to this file, with the ids that were made for those that had none.",
    ),
]

files = once(
    "--files", metavar="FOLDER", help="The folder that holds the data files which your dataset records describe."
)
table_format = [
    once("--sheet", metavar="NAME", help="The sheet to read, if an Excel workbook has several."),
    once("--encoding", metavar="NAME", help="The encoding of a CSV or TSV file that is not UTF-8, such as cp1252."),
]
tables = [
    once(
        "--map",
        metavar="FILE",
        help="Turn each row into the records that this YAML or JSON file describes. 'osdu-ingest map' drafts one.",
    ),
    once("--kind", metavar="KIND", help="Turn each row into one record of this kind. The columns name its fields."),
    *table_format,
]

filling_in = [
    repeatable("--owner", "owners", metavar="GROUP", help="Give this owner group to records that have no owners."),
    repeatable("--viewer", "viewers", metavar="GROUP", help="Give this viewer group to records that have no viewers."),
    repeatable("--legal-tag", "legal_tags", metavar="TAG", help="Give this legal tag to records that have none."),
    repeatable("--country", "countries", metavar="CODE", help="Give this country, such as NO, to records with none."),
    flag("--overwrite", "Apply --owner, --viewer, --legal-tag and --country even to records that have their own."),
    repeatable(
        "--var", "variables", metavar="NAME=VALUE", callback=_variables, help="Replace {{NAME}} in records with VALUE."
    ),
    repeatable("--from-partition", metavar="NAME", help="Replace this partition with yours in ids and references."),
]
checks = [
    flag("--strict", "Reject each record that would otherwise only get a warning."),
    click.option(
        "--on-conflict",
        type=click.Choice(["reject", "first", "last"]),
        help="If the sources hold different records with the same id, reject them all (the default), or load the "
        "first or the last.",
    ),
    repeatable(
        "--reference-whitelist",
        metavar="REGEX",
        help="Do not check the references that the group (?P<value>...) of this expression matches in a record's JSON.",
    ),
]

history = once(
    "--history",
    metavar="FOLDER",
    help="The folder that keeps the history of what your runs wrote. The default is the variable OSDU_HISTORY, or "
    "else a folder under your home.",
)
no_history = flag(
    "--no-history", "Do not read or keep the history, which has a copy of each record. A run then cannot be undone."
)
_on_drift = partial(click.option, "--on-drift", type=click.Choice(["merge", "overwrite", "reject"]))
_on_edit = partial(click.option, "--on-edit", type=click.Choice(["reject", "update", "add"]))
on_drift = _on_drift(
    help="If somebody changed a record on the platform since you loaded it, keep both their change and yours (the "
    "default), overwrite theirs, or reject the record."
)
on_edit = _on_edit(
    help="If it is unclear whether a record without an id corrects one that you loaded before, reject it (the "
    "default), update the earlier record, or add it as a new one."
)
# Commands on which these have no effect still accept them, so that a script can share its options between them.
idle_on_drift, idle_on_edit = _on_drift(hidden=True), _on_edit(hidden=True)
pruning = [
    click.option(
        "--name",
        metavar="NAME",
        help="Name a load that you repeat in full. Each run then lists the records that have left its sources.",
    ),
    flag("--prune", "Soft-delete the records that have left the sources. This needs --name."),
    _number(
        "--max-prune",
        float,
        "Delete nothing if more than this share of the named load's records would go. The default is 10.",
        metavar="PERCENT",
    ),
]

# Headings that several commands have.
OUTPUTS = "Files to write"
TABLES = "Reading CSV, TSV and Excel tables"
DATA_FILES = "Data files"
FILLING_IN = "Filling in records"
CHECKS = "Checking records"
LOADING_AGAIN = "Records that were loaded before"
PLATFORM = "Reaching the platform"
