"""Turns the names and keys in a table into ids and references."""

import re
from collections.abc import Container
from urllib.parse import quote

from osdu_ingest.common.json_text import excerpt
from osdu_ingest.inputs.tables.values import CellFault
from osdu_ingest.records.ids import SURROGATE_PREFIX, is_reference

TYPED_PREFIX = re.compile(r"[\w.-]++:(?=[\w.-]+?--[\w.-])[\w.-]++:", re.ASCII)
ANY_PREFIX = re.compile(r"[\w.-]++:[\w.-]++:", re.ASCII)

_UNSAFE = re.compile(r"%(?![0-9A-F]{2})|[^\w.:%-]|:\Z", re.ASCII)
_ESCAPES = {chr(code): f"%{code:02X}" for code in range(128)}


def escaped(key: str) -> str:
    """Percent-encodes a key, but never twice. Colons stay, except a final one, which would make it a reference."""
    return key if key.isalnum() and key.isascii() else _UNSAFE.sub(_escape, key)


def whole_id(text: str, prefix: str) -> str:
    """Makes an id from a key, or from an id that may still need encoding."""
    if ":" in text:
        own = ANY_PREFIX.match(text)
        if own and (TYPED_PREFIX.match(text) or own[0].partition(":")[2] == prefix.partition(":")[2]):
            return own[0] + escaped(text[own.end() :].removesuffix(":"))
        _refuse_placeholder(text)
    return prefix + escaped(text)


def whole_reference(text: str, prefix: str | None, constants: Container[object] = ()) -> str:
    """Makes a reference from a key, an id or a reference. A key needs the `prefix` of the field's one target type."""
    if text in constants:
        return text
    if ":" in text:
        if TYPED_PREFIX.match(text):
            return text if is_reference(text) else f"{whole_id(text, '')}:"
        _refuse_placeholder(text)
    if not prefix:
        hint = "Write the whole id, in the map as {{NAMESPACE}}:group--Type:{{column}}."
        raise CellFault(f"{excerpt(text)} is only a key, and the field can refer to several types.", hint)
    return f"{prefix}{escaped(text)}:"


def refusing_surrogate_key(value: object) -> object:
    if type(value) is str and value.startswith(SURROGATE_PREFIX):
        raise CellFault(f"{excerpt(value)} starts like a surrogate key, which works only in a map.", "Reword the cell.")
    return value


def _refuse_placeholder(text: str) -> None:
    if text.startswith(("{{", "<namespace>:", SURROGATE_PREFIX)):
        message = f"{excerpt(text)} starts with a placeholder or a surrogate key, which work only in a map."
        raise CellFault(message, "Write the key alone, or the whole id with its partition.")


def _escape(match: re.Match[str]) -> str:
    return _ESCAPES.get(match[0]) or quote(match[0])
