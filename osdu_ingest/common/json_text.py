"""Reads and writes JSON exactly, so that no number is rounded and no repeated key is dropped."""

import json
import re
from collections.abc import Iterable
from typing import Any

import msgspec

encode = msgspec.json.Encoder().encode
encode_sorted = msgspec.json.Encoder(order="sorted").encode
decode = msgspec.json.Decoder().decode

BACKSLASH = ord("\\")  # looking for one byte in a text is twenty times as quick as looking for several

_ESCAPED_COLON = re.compile(rb"(?<!\\)(?:\\\\)*+\\u003[aA]")


class RepeatedKey(ValueError):
    """An object holds a key twice, so parsing it would drop a value."""


def to_utf8(content: bytes) -> bytes:
    encoding = json.detect_encoding(content)
    return content if encoding == "utf-8" else content.decode(encoding).encode()


def decode_exactly(text: bytes) -> tuple[Any, bytes]:
    """The value and its compact text. Raises RepeatedKey rather than keep only the last of two values."""
    value = decode(text)
    compact = encode(value)
    require_all_keys(text, compact)
    return value, compact


def require_all_keys(text: bytes, rewritten: bytes) -> None:
    """Raises RepeatedKey if parsing lost a key. Each key has a colon, and counting those is quick."""
    if _colons(text) != _colons(rewritten):
        raise RepeatedKey


def pointer(*steps: str | int) -> str:
    """The JSON Pointer of a path."""
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


def general_pointer(*steps: str | int) -> str:
    """The pointer with `*` for each position in a list, so that the same field of any item has the same one."""
    return pointer(*("*" if isinstance(step, int) else step for step in steps))


def excerpt(value: Any, length: int = 120) -> str:
    """A value as it is quoted in a message."""
    text = encode(value).decode()
    return text if len(text) <= length else f"{text[:length]}..."


def member(value: Any, *keys: str) -> Any:
    """What the keys lead to in nested objects, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def members_of(value: Any) -> Iterable[tuple[str | int, Any]]:
    """An object's values by key, or a list's by position. Any other value has none."""
    return value.items() if type(value) is dict else enumerate(value) if type(value) is list else ()


def _colons(text: bytes) -> int:
    return text.count(b":") + (len(_ESCAPED_COLON.findall(text)) if BACKSLASH in text and b"\\u003" in text else 0)
