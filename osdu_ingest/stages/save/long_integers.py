"""Storage's batch read rounds integers beyond 64 bits, so a record that may have one is read on its own."""

import re
from collections.abc import Sequence

from osdu_ingest.common.json_text import encode
from osdu_ingest.platform.storage import Holdings, Storage

_STRING_OR_LONG_INTEGER = re.compile(rb'"(?:[^"\\]++|\\.)*+"|[:,\[](-?\d{19,}+)(?![.eE])')
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_PERHAPS_ROUNDED = re.compile(rb"[:,\[]-?\d(?:\.\d+)?e\+?(?:1[89]|[2-9]\d|\d{3})")


def read_exactly(storage: Storage, ids: Sequence[str]) -> Holdings:
    """Like `Storage.read`, but no integer is rounded. The history needs that, since it keeps the content."""
    holdings = storage.read(ids)
    for record in list(holdings.records.values()):
        if may_be_rounded([record.data, record.meta]):
            storage.fetch_into(holdings, record.id)
    return holdings


def may_be_rounded(value: object) -> bool:
    """Whether it has a float so large that it may have been an integer. Few have an exponent, which is quick to see."""
    text = encode(value)
    return b"0e0" in text.translate(_DIGITS_TO_ZERO, b"+") and _PERHAPS_ROUNDED.search(text) is not None


def has_integer_beyond_64_bits(text: bytes) -> bool:
    """The text must be compact. Nearly all records lack 19 digits in a row, which is quick to see."""
    return b"0" * 19 in text.translate(_DIGITS_TO_ZERO) and any(
        match[1] and not -(2**63) <= int(match[1]) < 2**63 for match in _STRING_OR_LONG_INTEGER.finditer(text)
    )
