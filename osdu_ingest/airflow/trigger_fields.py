"""The fields of the trigger forms. Their types and defaults come from the trigger's model."""

from collections.abc import Mapping
from typing import Any, NamedTuple, get_args, get_origin

from airflow.providers.common.compat.sdk import Param

from osdu_ingest.inputs.trigger import Trigger


class _Field(NamedTuple):
    title: str
    text: str
    flag: str = ""  # a report's advice names the option of the command line


_PARTITION = _Field("Data partition", "The data partition, such as opendes. Leave it empty to use the connection's.")
_FILES = _Field(
    "Folders or files",
    "What to load from under the landing root, such as 2026-07-01 or 2026-07-01/wells.json. Write one on each line.",
)
_SECTIONS: dict[str | None, dict[str, _Field]] = {
    None: {
        "partition": _PARTITION,
        "dry_run": _Field("Dry run", "Show what would happen to each record, and write nothing to the platform."),
    },
    "Access and legal tags": {
        "owners": _Field(
            "Owners",
            "The groups that own each record that names no owner, such as data.default.owners@opendes.example.com. "
            "Write one on each line.",
            "--owner",
        ),
        "viewers": _Field(
            "Viewers", "The groups that may view each record that names no viewer. Write one on each line.", "--viewer"
        ),
        "legal_tags": _Field(
            "Legal tags", "The legal tags of each record that has none. Write one on each line.", "--legal-tag"
        ),
        "countries": _Field(
            "Countries",
            "The countries of each record whose legal block names none, such as NO. Write one on each line.",
            "--country",
        ),
        "overwrite": _Field(
            "Replace access and legal tags",
            "Replace each record's own owners, viewers, legal tags and countries with those that you filled in above.",
            "--overwrite",
        ),
    },
    "Records that leave the source": {
        "load_name": _Field(
            "Name of the load",
            "Give a load that you repeat a name, such as wells, if its input is always complete. "
            "The report then lists the records that an earlier load of that name had and this one lacks.",
            "--name",
        ),
        "prune": _Field(
            "Delete withdrawn records",
            "Delete the records that an earlier load of the same name had and this one lacks. An undo restores them.",
            "--prune",
        ),
        "max_prune": _Field(
            "Most to delete, in percent",
            "Delete nothing if more than this percentage of the named load's records would go. The default is 10.",
            "--max-prune",
        ),
    },
    "Reading the input": {
        "variables": _Field(
            "Placeholders",
            'The values of the placeholders in the input. For example, {"FIELD": "Volve"} fills {{FIELD}}.',
            "--var",
        ),
        "from_partition": _Field(
            "Partitions in the input",
            "If the input's ids were written for another partition, such as osdu, name it here. "
            "Its ids and references are then moved to the partition of this load. Write one on each line.",
            "--from-partition",
        ),
        "reference_whitelist": _Field(
            "References not to check",
            "Regular expressions that are matched against each record's JSON. "
            "What the group (?P<value>...) matches is not checked as a reference. Write one on each line.",
            "--reference-whitelist",
        ),
    },
    "Doubtful records": {
        "on_conflict": _Field(
            "If one id has two different records",
            "Reject both records, or keep the first or the last in the input.",
            "--on-conflict",
        ),
        "on_drift": _Field(
            "If somebody else changed a record",
            "Merge their changes on the platform with yours, overwrite theirs, or reject the record.",
            "--on-drift",
        ),
        "on_edit": _Field(
            "If a record without an id may be a correction",
            "Reject the record, update the stored record that it resembles, or add it as a new record.",
            "--on-edit",
        ),
        "strict": _Field(
            "Reject records with warnings",
            "Reject each record that would get a warning, such as one with a field that its schema does not know.",
            "--strict",
        ),
    },
    "After the load": {
        "allow_rejections": _Field(
            "Succeed despite rejections",
            "Mark the run as successful even if records were rejected. The report still lists them.",
        ),
        "write_resolved": _Field(
            "Keep a copy with all ids",
            "Save the whole load as resolved.json beside the report, with an id filled in for each record.",
            "--resolved",
        ),
    },
}
_UNDO_FIELDS = {
    "partition": _PARTITION,
    "dry_run": _Field("Dry run", "Show what would be deleted and restored, and change nothing on the platform."),
    "allow_rejections": _Field(
        "Succeed despite skipped records",
        "Mark the run as successful even if some records were left as they are, for example because somebody has "
        "changed them since. The report still lists them.",
    ),
}
_TYPES: dict[Any, str] = {bool: "boolean", list: "array", dict: "object", float: "number"}


def inline_input() -> dict[str, Param]:
    text = "A manifest, or a list of them, as JSON. For more than a few megabytes, load files or a dataset instead."
    kinds = ["object", "array", "string", "null"]
    # Without `items`, Airflow 2's form would split the text into lines.
    return {"manifest": Param(None, text, title="Manifest", type=kinds, items={"type": "object"})}


def reference_input() -> dict[str, Param]:
    text = "The id of the dataset whose file is the manifest, such as opendes:dataset--File.Generic:wells."
    return {"manifest": Param(None, text, title="Dataset id", type=["string", "array", "null"])}


def landing_input() -> dict[str, Param]:
    return {"files": _param("files", _FILES)}


def rehearsal_params() -> dict[str, Param]:
    fields = {
        "first_day": _Field("First day", "The date of the first landing folder to rehearse."),
        "last_day": _Field("Last day", "The date of the last folder to rehearse. Leave it empty for the first alone."),
    }
    return {
        name: Param(None, field.text, title=field.title, type=["string", "null"], format="date")
        for name, field in fields.items()
    }


def undo_params() -> dict[str, Param]:
    text = "The id of the load to take back, such as 20260701-093000-3f9a1c07be. Its report and its summary give it."
    run = Param(None, text, title="Id of the load", type=["string", "null"])
    return {"run": run} | {name: _param(name, field) for name, field in _UNDO_FIELDS.items()}


def option_params(defaults: Mapping[str, Any]) -> dict[str, Param]:
    params = {
        name: _param(name, field, section, defaults.get(name))
        for section, fields in _SECTIONS.items()
        for name, field in fields.items()
    }
    if unknown := defaults.keys() - params.keys():
        raise ValueError(f"{', '.join(sorted(unknown))}: not among the options {', '.join(params)}")
    return params


def _param(name: str, shown: _Field, section: str | None = None, default: Any = None) -> Param:
    field = next(field for key, field in Trigger.model_fields.items() if (field.alias or key) == name)
    kind = _TYPES.get(get_origin(field.annotation) or field.annotation, "string")
    schema: dict[str, Any] = {"title": shown.title, "type": [kind, "null"]}  # the form demands what may not be null
    if name == "from_partition":  # a single one may also come as text
        schema["type"] = ["array", "string", "null"]
    if isinstance(field.default, bool | str):  # a switch or a choice always has a value
        schema["type"], default = kind, field.default if default is None else default
    if isinstance(field.default, str):
        schema["enum"] = list(get_args(field.annotation))
    if section:
        schema["section"] = section
    return Param(default, f"{shown.text} Reports call this {shown.flag}." if shown.flag else shown.text, **schema)
