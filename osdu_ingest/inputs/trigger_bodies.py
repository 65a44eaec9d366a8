"""Saved trigger bodies as sources. A load has one set of options, so a body that asks for others is refused."""

import shlex
from typing import Any

from osdu_ingest.common.json_text import excerpt
from osdu_ingest.errors import UsageError
from osdu_ingest.inputs.placeholders import Placeholders
from osdu_ingest.inputs.trigger import PARTITION_KEYS, Trigger
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.records.ids import PARTITION
from osdu_ingest.settings import LoadOptions

# The Workflow service's request names these otherwise than the conf that it hands to Airflow.
_AS_IN_CONF = {"executionContext": "execution_context", "runId": "run_id", "workflowName": "workflow_name"}
_FLAGS = {
    "variables": "--var",
    "owners": "--owner",
    "viewers": "--viewer",
    "legal_tags": "--legal-tag",
    "countries": "--country",
}


def judge_trigger(
    body: dict[str, Any], options: LoadOptions, partition: str | None, placeholders: Placeholders
) -> Finding | None:
    """Why a body, given without its manifest, cannot be part of a load with these options."""
    conf = {_AS_IN_CONF.get(key, key): value for key, value in body.items()}
    try:
        trigger = Trigger.read(_with_partitions_filled(conf, placeholders))
    except UsageError as error:
        message = f"The trigger body is faulty: {error}".replace("\n", "; ")
        return Finding(Code.CONFLICTING_OPTIONS, "", message, hint="Correct that in the file.")
    asked = trigger.data_partition
    if asked and partition and asked.lower() != partition.lower() and asked not in options.from_partition:
        message = f"The trigger body is for the partition {asked}, but this load is for {partition}."
        hint = f"Add --partition {asked} to load it there, or --from-partition {asked} to load it here."
        return Finding(Code.CONFLICTING_OPTIONS, "", message, hint=hint)
    order = trigger.order
    unmet = {
        name: wanted
        for name, field in LoadOptions.model_fields.items()
        if (wanted := getattr(order, name)) != field.default and not _grants(getattr(options, name), wanted)
    }
    if not unmet:
        return None
    message = f"The trigger body asks for {excerpt(unmet, 300)}, which this load does not have."
    flags = " ".join(flag for name, wanted in unmet.items() for flag in _flags(name, wanted))
    return Finding(Code.CONFLICTING_OPTIONS, "", message, hint=f"Add {flags}")


def _with_partitions_filled(members: dict[str, Any], placeholders: Placeholders) -> dict[str, Any]:
    """Published bodies name their partition by a placeholder. One that is left unfilled names none."""
    filled = {}
    for key, value in members.items():
        if key in ("execution_context", "Payload") and isinstance(value, dict):
            value = _with_partitions_filled(value, placeholders)
        elif key in PARTITION_KEYS and isinstance(value, str):
            value = name if PARTITION.fullmatch(name := placeholders.fill_name(value)) else None
        filled[key] = value
    return filled


def _grants(given: Any, wanted: Any) -> bool:
    return bool(wanted.items() <= given.items() if isinstance(wanted, dict) else given == wanted)


def _flags(name: str, wanted: Any) -> list[str]:
    flag = _FLAGS.get(name, "--" + name.replace("_", "-"))
    if isinstance(wanted, dict):
        wanted = [f"{variable}={value}" for variable, value in wanted.items()]
    if wanted is True:
        return [flag]
    return [f"{flag} {shlex.quote(value)}" for value in (wanted if isinstance(wanted, list) else [wanted])]
