"""Reads a map's file. YAML is read with JSON's types only, so that NO stays a country and 007 keeps its zeros."""

import re
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from osdu_ingest.common.json_faults import explain_fault
from osdu_ingest.common.json_text import decode, decode_exactly, encode, to_utf8
from osdu_ingest.inputs.tables.templates import MapFault

_MOST_BYTES = 16 * 2**20
_MOST_VALUES = 1_000_000  # aliases can multiply a few lines without end
_JSON_SCALAR = re.compile(r"true|false|null|-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?")
_MERGE = "<<"


def read_map(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise MapFault(f"It cannot be read: {error.strerror or error}.") from None
    if len(content) > _MOST_BYTES:
        raise MapFault(f"It is larger than the limit of {_MOST_BYTES:,} bytes.")
    try:
        return _from_json(content) if path.suffix.lower() == ".json" else _from_yaml(content)
    except RecursionError:
        raise MapFault("It nests too deeply, or an alias holds itself.") from None


def _from_json(content: bytes) -> Any:
    try:
        content = to_utf8(content)
        return decode_exactly(content)[0]
    except ValueError as error:
        raise MapFault(f"It is not valid JSON: {explain_fault(content, error)}.") from None


def _from_yaml(content: bytes) -> Any:
    try:
        root = yaml.compose(content, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        advice = "Indent with plain spaces, and put quotes around text with {{."
        raise MapFault(f"It is not sound YAML{line}: {error.problem}. {advice}") from None
    except yaml.YAMLError:
        raise MapFault("It is not UTF-8 text.") from None
    return root and _value(root, count())


def _value(node: yaml.Node, counter: "count[int]") -> Any:
    if next(counter) > _MOST_VALUES:
        raise MapFault(f"It has more than {_MOST_VALUES:,} values.")
    if isinstance(node, yaml.ScalarNode):
        return node.value if node.style else _unquoted(node.value)
    if isinstance(node, yaml.SequenceNode):
        return [_value(item, counter) for item in node.value]
    members: dict[str, Any] = {}
    for key, member in node.value:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise MapFault(f'On line {line}, put quotes around the text that starts with {{{{, as in "{{{{Name}}}}".')
        if key.value in members:
            raise MapFault(f"On line {line}, the key {key.value} is repeated.")
        members[key.value] = _value(member, counter)
    merged = members.pop(_MERGE, [])
    for other in merged if isinstance(merged, list) else [merged]:
        if not isinstance(other, dict):
            raise MapFault(f"Below line {node.start_mark.line + 1}, {_MERGE} needs an object to merge.")
        members = other | members
    return members


def _unquoted(text: str) -> Any:
    """A number that JSON would spell differently, such as 1.10, stays text until the schema gives it a type."""
    if _JSON_SCALAR.fullmatch(text) and encode(value := decode(text)).decode() == text:
        return value
    return text
