"""JSON text in and out, exactly: no number rounded, no repeated key dropped."""

import json
import math
import re
from collections import Counter
from typing import Any

import msgspec

encode = msgspec.json.Encoder().encode
encode_sorted = msgspec.json.Encoder(order="sorted").encode
decode = msgspec.json.Decoder().decode

BACKSLASH = ord("\\")  # looking for one byte in a text is twenty times as quick as looking for several

_ESCAPED_COLON = re.compile(rb"(?<!\\)(?:\\\\)*+\\u003[aA]")
_STRING_OR_CONSTANT = re.compile(r'"(?:[^"\\]++|\\.)*+"|(-?Infinity|NaN)')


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
    """Each key brings a colon, so a parse that dropped one shows in the count, far faster than any hook could."""
    if _colons(text) != _colons(rewritten):
        raise RepeatedKey


def explain_fault(text: bytes, error: Exception) -> str:
    """Name the place or the key that made `error`. Slow, so only for text known to be faulty."""
    try:
        document = text.decode()
        json.loads(
            document,
            object_pairs_hook=_refuse_repeats,
            parse_float=_refuse_overflow,
            parse_constant=lambda _: _refuse_constant(document),
        )
    except UnicodeDecodeError as bad:
        line = text.count(b"\n", 0, bad.start) + 1
        return f"byte 0x{text[bad.start]:02X} on line {line} is not UTF-8; save the file as UTF-8"
    except json.JSONDecodeError as bad:
        if not bad.doc.strip():
            return "it is empty"
        found = bad.doc[bad.pos : bad.pos + 30].splitlines()
        near = f"at {excerpt(found[0])}" if found else "where the file ends"
        return f"{bad.msg.removesuffix(' at')} on line {bad.lineno}, column {bad.colno}, {near}"
    except (ValueError, RecursionError) as bad:
        return str(bad)
    return str(error) or "two keys of one object become the same once placeholders are filled in"


def pointer(*steps: str | int) -> str:
    """The JSON Pointer of a path."""
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)


def excerpt(value: Any, length: int = 120) -> str:
    """A value as it is quoted in a message."""
    text = encode(value).decode()
    return text if len(text) <= length else f"{text[:length]}..."


def _colons(text: bytes) -> int:
    return text.count(b":") + (len(_ESCAPED_COLON.findall(text)) if BACKSLASH in text and b"\\u003" in text else 0)


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> None:
    keys = Counter(key for key, _ in pairs)
    if len(keys) < len(pairs):
        key = keys.most_common(1)[0][0]
        raise RepeatedKey(f"the key {excerpt(key)} is repeated in the object with the keys {excerpt(list(keys))}")


def _refuse_overflow(number: str) -> None:
    if math.isinf(float(number)):
        raise ValueError(f"the number {number[:40]} is too large")


def _refuse_constant(document: str) -> None:
    found = next(match for match in _STRING_OR_CONSTANT.finditer(document) if match[1])
    raise json.JSONDecodeError(f"{found[1]} is not a JSON number", document, found.start())


def member(value: Any, *keys: str) -> Any:
    """What the keys lead to in nested objects, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
