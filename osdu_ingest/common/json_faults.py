"""Tells a user where JSON text is faulty."""

import json
import math
import re
from collections import Counter
from typing import Any

from osdu_ingest.common.json_text import RepeatedKey, excerpt

_STRING_OR_CONSTANT = re.compile(r'"(?:[^"\\]++|\\.)*+"|(-?Infinity|NaN)')


def explain_fault(text: bytes, error: Exception, whole: str = "file") -> str:
    """Name the place or the key that caused `error`. This is slow, so use it only on text known to be faulty."""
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
        near = f"at {excerpt(found[0])}" if found else f"where the {whole} ends"
        return f"{bad.msg.removesuffix(' at')} on line {bad.lineno}, column {bad.colno}, {near}"
    except (ValueError, RecursionError) as bad:
        return str(bad)
    return str(error) or "two keys of one object become the same once placeholders are filled in"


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
