"""Placeholders such as {{NAMESPACE}}: filling them in, and finding those that must not be left."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from osdu_ingest.common.json_text import encode, excerpt, pointer
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.records.ids import KIND, SURROGATE_PREFIX, is_typed_id
from osdu_ingest.records.references import Record, replace_strings, strings

_PARTITION_NAMES = ("NAMESPACE", "data-partition-id", "data_partition_id")
_PARTITION_TAG = "<namespace>"  # also an ordinary XML tag, so in free text it is left alone
_PLACEHOLDER = re.compile(r'\{\{ *+([^{}"\\ ]++) *+\}\}')
_PLACEHOLDER_BYTES = re.compile(_PLACEHOLDER.pattern.encode())
_BLOCKS_OF_NAMES = ("id", "kind", "acl", "legal", "ancestry")
_BLOCKS_WITH_TEXT = ("data", "meta", "tags")
_LONGEST_NAME = 4096
_FILE_LOCATIONS = frozenset({"FileSource", "FileCollectionPath", "IndexFilePath", "PreloadFilePath"})


class Placeholders:
    """The values of one load's placeholders."""

    def __init__(self, partition: str, variables: Mapping[str, str]) -> None:
        self._partition = partition
        self._values = {**dict.fromkeys(_PARTITION_NAMES, partition), **variables}
        # Escaped as JSON, so that a value with a quote in it stays one string.
        self._escaped = {name.encode(): encode(value)[1:-1] for name, value in self._values.items()}

    def value_of(self, name: str) -> str | None:
        return self._values.get(name)

    def fill_json(self, text: bytes) -> bytes:
        """Fill each {{NAME}} once, wherever it stands."""
        if b"{{" not in text:
            return text
        return _PLACEHOLDER_BYTES.sub(lambda match: self._escaped.get(match[1], match[0]), text)

    def fill_name(self, name: str) -> str:
        """Fill an id, kind, group or tag. Unlike free text, it may get its placeholders from another one's value."""
        for _ in self._values:  # bounded, since a value may name itself
            filled = _PLACEHOLDER.sub(lambda match: self._values.get(match[1], match[0]), name)
            if filled == name or len(filled) > _LONGEST_NAME:
                break
            name = filled
        return name.replace(_PARTITION_TAG, self._partition)

    def fill_names(self, record: Record) -> Record:
        """A copy with `fill_name` applied to its id, kind, ACL and legal block, and to the ids and kinds in it."""

        def in_text(value: str) -> str:
            if _PARTITION_TAG not in value and "{{" not in value:
                return value
            filled = self.fill_name(value)
            return filled if _is_name(filled) else value

        fills = dict.fromkeys(_BLOCKS_OF_NAMES, self.fill_name) | dict.fromkeys(_BLOCKS_WITH_TEXT, in_text)
        return {key: replace_strings(value, fills[key]) if key in fills else value for key, value in record.items()}


def may_hold_placeholders(text: bytes) -> bool:
    return b"{{" in text or b"<namespace>" in text


def leftover_placeholders(record: Record) -> Iterator[Finding]:
    for steps, value in strings(record, (*_BLOCKS_OF_NAMES, *_BLOCKS_WITH_TEXT)):
        names = _PLACEHOLDER.findall(value) if "{{" in value else None
        if names and not value.startswith(SURROGATE_PREFIX) and not _is_free_text(steps, value):
            for name in dict.fromkeys(names):
                message = f"{excerpt(value)} still holds the placeholder {{{{{name}}}}}."
                hint = f"Add --var {name}=VALUE."
                yield Finding(Code.UNRESOLVED_PLACEHOLDER, pointer(*steps), message, f"{{{{{name}}}}}", hint)


def _is_free_text(steps: tuple[Any, ...], value: str) -> bool:
    if steps[0] in _BLOCKS_OF_NAMES or steps[-1] in _FILE_LOCATIONS:
        return False
    return bool(_PLACEHOLDER.sub("", value).strip()) and not _is_name(value)


def _is_name(value: str) -> bool:
    """Whether the value is an id, a reference or a kind once its placeholders are filled in."""
    filled = _PLACEHOLDER.sub("0", value)
    return is_typed_id(filled) or KIND.fullmatch(filled) is not None
