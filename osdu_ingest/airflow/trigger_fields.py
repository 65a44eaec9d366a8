"""The trigger form, made from the payload's model."""

from collections.abc import Mapping
from typing import Any, get_args, get_origin

from airflow.providers.common.compat.sdk import Param

from osdu_ingest.inputs.trigger import Trigger

_SECTIONS = {
    None: {"partition": "Data partition", "dry_run": "Dry run"},
    "Fill in ACL and legal": {
        "owners": "Owners",
        "viewers": "Viewers",
        "legal_tags": "Legal tags",
        "countries": "Countries",
        "overwrite": "Overwrite",
    },
    "Recurring load": {"load_name": "Name", "prune": "Prune", "max_prune": "Most to prune, in percent"},
    "Reading and ending": {
        "variables": "Placeholders",
        "from_partition": "Move from partitions",
        "on_conflict": "On conflict",
        "reference_whitelist": "Reference whitelist",
        "on_drift": "When others changed a record",
        "on_edit": "When a record may be a correction",
        "strict": "Strict",
        "allow_rejections": "Allow rejections",
        "write_resolved": "Keep the resolved manifest",
    },
}
_TYPES: dict[Any, str] = {bool: "boolean", list: "array", dict: "object", float: "number"}


def inline_input() -> dict[str, Param]:
    text = "A manifest, or a list of them, as JSON. Larger loads are quicker by reference or from the landing folder."
    kinds = ["object", "array", "string", "null"]
    # Without `items`, Airflow 2's form would split the text into lines.
    return {"manifest": Param(None, text, title="Manifest", type=kinds, items={"type": "object"})}


def reference_input() -> dict[str, Param]:
    text = "The id of the dataset whose file is the manifest."
    return {"manifest": Param(None, text, title="Dataset id", type=["string", "array", "null"])}


def landing_input() -> dict[str, Param]:
    return {"files": _param("files", "Files", None, None)}


def undo_params() -> dict[str, Param]:
    text = "The id of the run to take back, as its summary gives it, or a unique start of that id."
    titles = {"partition": "Data partition", "dry_run": "Dry run", "allow_rejections": "Allow skipped records"}
    shared = {name: _param(name, title, None, None) for name, title in titles.items()}
    return {"run": Param(None, text, title="Run", type=["string", "null"]), **shared}


def option_params(defaults: Mapping[str, Any]) -> dict[str, Param]:
    fields = {name: (title, section) for section, titles in _SECTIONS.items() for name, title in titles.items()}
    if unknown := defaults.keys() - fields.keys():
        raise ValueError(f"{', '.join(sorted(unknown))}: not among the options {', '.join(fields)}")
    return {name: _param(name, title, section, defaults.get(name)) for name, (title, section) in fields.items()}


def _param(name: str, title: str, section: str | None, default: Any) -> Param:
    field = next(field for key, field in Trigger.model_fields.items() if (field.alias or key) == name)
    kind = _TYPES.get(get_origin(field.annotation) or field.annotation, "string")
    schema: dict[str, Any] = {"title": title, "type": [kind, "null"]}  # the form demands what may not be null
    if name == "from_partition":  # a single one may also come as text
        schema["type"] = ["array", "string", "null"]
    if isinstance(field.default, bool | str):  # a switch or a choice always has a value
        schema["type"], default = kind, field.default if default is None else default
    if isinstance(field.default, str):
        schema["enum"] = list(get_args(field.annotation))
    if section:
        schema["section"] = section
    return Param(default, f"{field.description}{' One a line.' if kind == 'array' else ''}", **schema)
