"""Builds a map from the header of a table whose columns are named after the fields of one kind."""

from typing import Any

from osdu_ingest.common.json_text import excerpt
from osdu_ingest.inputs.tables.cells import TableFault
from osdu_ingest.inputs.tables.headers import column_key
from osdu_ingest.inputs.tables.templates import RecordTemplate, Slot, Text
from osdu_ingest.records.limits import MAX_DEPTH
from osdu_ingest.schemas.field_types import FieldType

_BLOCKS = ("acl", "legal", "tags", "meta", "ancestry", "data")


def expected_columns(schema: FieldType) -> list[str]:
    return ["id", *schema.member("data").names]


def template_for(kind: str, columns: list[str], schema: FieldType) -> RecordTemplate:
    tree: dict[Any, Any] = {"kind": Text((kind,)), "data": {}}
    for column in filter(None, columns):
        *way, last = _steps(column, schema)
        holder = tree
        for step in way:
            holder = holder.setdefault(step, {}) if isinstance(holder, dict) else holder
        if not isinstance(holder, dict) or last in holder:
            raise TableFault(f"The column {excerpt(column)} fills a field that an earlier column fills too.")
        holder[last] = Text((Slot(column),))
    return {key: _with_lists(value) for key, value in tree.items()}


def _steps(column: str, schema: FieldType) -> list[str | int]:
    names = [name.strip() for name in column.split(".", MAX_DEPTH)]
    if column_key(column) == "id":
        return ["id"]
    if not all(names):
        return ["data", column]
    names = [names[0].lower(), *names[1:]] if len(names) > 1 and names[0].lower() in _BLOCKS else ["data", *names]
    steps: list[str | int] = []
    for name in names:
        if (
            name.isascii()
            and name.isdigit()
            and len(name) < 10
            and schema.type in ("array", None)
            and steps != ["data"]
        ):
            steps.append(int(name))
            schema = schema.item()
            continue
        if schema.type == "array":  # without a number, NameAliases.AliasName fills the first item
            steps.append(-1)
            schema = schema.item()
        known = schema.names
        steps.append(name if name in known else {column_key(each): each for each in known}.get(column_key(name), name))
        schema = schema.member(str(steps[-1]))
    return steps


def _with_lists(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    if tree and all(isinstance(step, int) for step in tree):
        return [_with_lists(tree[position]) for position in sorted(tree)]
    return {str(step): _with_lists(member) for step, member in tree.items()}
