"""Placeholders such as {{NAMESPACE}}: filling them in, and finding those that must not be left."""

import re
from collections.abc import Iterator, Mapping

from osdu_ingest.findings import Code, Finding
from osdu_ingest.ids import SURROGATE_PREFIX, is_reference
from osdu_ingest.jsontext import encode, excerpt, pointer
from osdu_ingest.references import REFERRING_BLOCKS, Record, strings

_PARTITION_NAMES = ("NAMESPACE", "data-partition-id", "data_partition_id")
_PLACEHOLDER = re.compile(r'\{\{ *+([^{}"\\ ]++) *+\}\}')
_PLACEHOLDER_BYTES = re.compile(_PLACEHOLDER.pattern.encode())


class Placeholders:
    def __init__(self, partition: str, variables: Mapping[str, str]) -> None:
        self._partition = partition.encode()
        # Escaped as JSON, so that a value with a quote in it stays one string.
        values = {**dict.fromkeys(_PARTITION_NAMES, partition), **variables}
        self._values = {name.encode(): encode(value)[1:-1] for name, value in values.items()}

    def fill(self, text: bytes) -> bytes:
        text = text.replace(b"<namespace>", self._partition)
        return _PLACEHOLDER_BYTES.sub(self._value, text) if b"{{" in text else text

    def _value(self, match: re.Match[bytes]) -> bytes:
        return self._values.get(match[1], match[0])


def leftover_placeholders(record: Record) -> Iterator[Finding]:
    for steps, value in strings(record, ("id", "kind", "acl", "legal", *REFERRING_BLOCKS)):
        names = _PLACEHOLDER.findall(value) if "{{" in value else None
        if not names or value.startswith(SURROGATE_PREFIX):
            continue
        if steps[0] not in ("data", "meta") or is_reference(_PLACEHOLDER.sub("0", value)):
            for name in dict.fromkeys(names):
                message = f"{excerpt(value)} still holds the placeholder {{{{{name}}}}}."
                hint = f"Add --var {name}=VALUE."
                yield Finding(Code.UNRESOLVED_PLACEHOLDER, pointer(*steps), message, f"{{{{{name}}}}}", hint)
