"""What an update changes in a record, as the report tells it."""

import heapq
from collections import Counter
from dataclasses import dataclass
from itertools import count
from os.path import commonprefix
from typing import Any

import msgspec

from osdu_ingest.common.json_text import encode, encode_sorted, excerpt
from osdu_ingest.records.equality import ABSENT, Difference, differences
from osdu_ingest.records.references import Record

MOST_CHANGES_KEPT = 20
_LONGEST_VALUE = 120
_LONGEST_ITEMS = 1000
_CHARACTERS_BEFORE_A_DIFFERENCE = 30


@dataclass(frozen=True, slots=True)
class ValueChange:
    """One value before and after, as JSON in which `...` marks a cut. None stands for absent.

    For a list whose length changes, and for those of `acl`, `legal` and `ancestry`, the items that it loses and
    gains are given too.
    """

    path: str
    old: str | None
    new: str | None
    removed_items: str | None = None
    added_items: str | None = None


class Changes(msgspec.Struct, array_like=True):
    """The changes that matter most, and the number of further ones."""

    shown: list[ValueChange]
    more: int


def is_access(path: str) -> bool:
    return path.startswith(("/acl/", "/legal/"))


def changes_between(old: Record, new: Record) -> Changes:
    """Removals come first, and then changes of access. However many removals there are, those of access are kept."""
    numbers = count()
    found = (each for each, _ in zip(differences(old, new), numbers, strict=False))
    kept = heapq.nsmallest(MOST_CHANGES_KEPT, found, key=lambda each: (not is_access(each.path), not _removes(each)))
    kept.sort(key=lambda each: not _removes(each))
    return Changes([_described(*each) for each in kept], next(numbers) - len(kept))


def _removes(difference: Difference) -> bool:
    _, old, new = difference
    return new is ABSENT or (type(old) is type(new) is list and len(new) < len(old))


def _described(path: str, old: Any, new: Any) -> ValueChange:
    texts = [None if value is ABSENT else encode(value).decode() for value in (old, new)]
    # Two long values may differ only near their ends, and their beginnings would look the same.
    shared = len(commonprefix([text or "" for text in texts]))  # noqa: RUF071 (these are no paths)
    start = shared - _CHARACTERS_BEFORE_A_DIFFERENCE if shared >= _LONGEST_VALUE else 0
    before, after = (text and _part_of(text, start) for text in texts)
    if type(old) is type(new) is list:
        return ValueChange(path, before, after, _items_only_in(old, new), _items_only_in(new, old))
    return ValueChange(path, before, after)


def _part_of(text: str, start: int) -> str:
    end = start + _LONGEST_VALUE
    return "..." * bool(start) + text[start:end] + "..." * (len(text) > end)


def _items_only_in(one: list[Any], other: list[Any]) -> str | None:
    surplus = Counter(map(encode_sorted, one)) - Counter(map(encode_sorted, other))
    return excerpt(list(map(msgspec.Raw, surplus.elements())), _LONGEST_ITEMS) if surplus else None
