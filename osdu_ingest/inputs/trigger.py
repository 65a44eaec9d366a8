"""What starts a DAG run: the Workflow service's payload, or the flat fields of the trigger form."""

import re
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, SkipValidation, field_validator, model_validator

from osdu_ingest.errors import UsageError
from osdu_ingest.settings import HeaderText, LoadOptions, Partition, Settings

PARTITION_KEYS = ("partition", "data-partition-id", "dataPartitionId")
_LIKENESS_OF_A_TYPO = 0.82


class _Loose(Settings):
    """Clients of the Workflow service send keys of their own, an empty form field arrives as null, and pasted text
    brings spaces along.
    """

    model_config = ConfigDict(extra="ignore")

    @model_validator(mode="before")
    @classmethod
    def _trim_and_drop_unset(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        trimmed = ((key, value.strip() if isinstance(value, str) else value) for key, value in values.items())
        return {key: value for key, value in trimmed if value is not None and value != ""}

    @classmethod
    def read(cls, conf: Mapping[str, Any]) -> Self:
        return cls.of(**conf)


class _Payload(_Loose):
    partition: Partition | None = Field(default=None, alias="data-partition-id")


class _CallerContext(_Loose):
    payload: _Payload | None = Field(default=None, alias="Payload")
    partition_id: Partition | None = Field(default=None, alias="data-partition-id")
    camel_partition_id: Partition | None = Field(default=None, alias="dataPartitionId")


class Caller(_Loose):
    """Enough to tell Workflow how the run ended, even when the rest of the payload is wrong."""

    run_id: str | None = Field(default=None, description="The Workflow run. Without it, Workflow is not called.")
    workflow_name: str | None = None
    correlation_id: HeaderText | None = None
    partition: Partition | None = Field(default=None, description="The data partition. Default: the connection's.")
    execution_context: _CallerContext | None = None

    @property
    def data_partition(self) -> str | None:
        if not (context := self.execution_context):
            return self.partition
        in_payload = context.payload.partition if context.payload else None
        return in_payload or context.partition_id or context.camel_partition_id or self.partition


class Order(_Loose, LoadOptions):
    """What to load, and how."""

    model_config = ConfigDict(extra="ignore")

    # Left unchecked here: it may be huge, and its faults are findings.
    manifest: Annotated[dict[str, Any] | list[Any] | str | None, SkipValidation] = Field(
        default=None, description="A manifest or a list of them; by reference, a dataset id or a list of them."
    )
    files: list[str] = Field(
        default=[], description="Files or folders under the landing root, to load in place of the interval's."
    )
    # Clients have always been free to send a `name` of their own.
    name: Annotated[str | None, LoadOptions.model_fields["name"]] = Field(default=None, alias="load_name")
    allow_rejections: bool = Field(default=False, description="Lets the run succeed although records were rejected.")
    write_resolved: bool = Field(
        default=False, description="Keeps the whole load, with derived ids filled in, beside the report."
    )

    @field_validator(
        "files", "owners", "viewers", "legal_tags", "countries", "from_partition", "reference_whitelist", mode="before"
    )
    @classmethod
    def _trim_lines(cls, lines: Any) -> Any:
        if not isinstance(lines, list):
            return lines
        # Among files, a blank line would name the whole landing root.
        return [line.strip() if isinstance(line, str) else line for line in lines if str(line).strip()]


class ExecutionContext(Order, _CallerContext):
    """The `executionContext` that a client gave the Workflow service."""

    user_id: HeaderText | None = Field(default=None, alias="userId", description="Sent as on-behalf-of.")


class Trigger(Order, Caller):
    """A run's `conf`. Each field of the order may stand at the top or in `execution_context`, which wins."""

    execution_context: ExecutionContext | None = None

    @classmethod
    def read(cls, conf: Mapping[str, Any], own_keys: Collection[str] = ()) -> Self:
        """Keys that are not ours are ignored, unless they look like ours. `own_keys` are a DAG's own parameters."""
        trigger = super().read(conf)
        foreign = {key: value for key, value in conf.items() if key not in own_keys or key in _keys_of(cls)}
        if faults := list(_near_misses(foreign, trigger.data_partition)):
            raise UsageError("\n".join(faults))
        return trigger

    @property
    def user(self) -> str | None:
        return self.execution_context.user_id if self.execution_context else None

    @property
    def order(self) -> Order:
        context = self.execution_context
        given = context.model_fields_set if context else set()
        return Order.model_construct(
            **{name: getattr(context if name in given else self, name) for name in Order.model_fields}
        )


def _near_misses(conf: Mapping[str, Any], partition: str | None) -> Iterator[str]:
    """Ignored, such a key would turn a rehearsal into a load, or send the records to another partition."""
    context = conf.get("execution_context")
    payload = context.get("Payload") if isinstance(context, dict) else None
    levels = {
        "at the top of the trigger": (conf, _keys_of(Trigger)),
        "in execution_context": (context, _keys_of(ExecutionContext)),
        "in Payload": (payload, _keys_of(_Payload)),
    }
    for where, (members, known) in levels.items():
        meanings = {_loose(key): key for key in (*_keys_of(Order), *PARTITION_KEYS, "Payload", *known)}
        meanings["country"] = "countries"
        for key, value in members.items() if isinstance(members, Mapping) else ():
            if key in known or value is None or value == "":
                continue
            if not (near := get_close_matches(_loose(key[:100]), meanings, 1, _LIKENESS_OF_A_TYPO)):
                continue
            meant = meanings[near[0]]
            if meant == "load_name" and near[0] != _loose(key):  # such as upload_name
                continue
            if meant in PARTITION_KEYS:
                if value == partition:
                    continue
                meant = next(each for each in PARTITION_KEYS if each in known)
            if meant in known:
                yield f"The key {key} {where} is not known: write {meant}, not {key}."
            else:
                yield f"The key {key} {where} is not known: write {meant} in execution_context."


def _keys_of(model: type[Settings]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def _loose(key: str) -> str:
    return re.sub(r"[\W_]", "", key).lower()
