"""What an update changes in a record, as the report tells it."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

import msgspec

from osdu_ingest.common.json_text import excerpt
from osdu_ingest.records.equality import ABSENT, Difference, differences
from osdu_ingest.records.references import Record

_MOST_SHOWN = 20
_MOST_WEIGHED = 1000


@dataclass(frozen=True, slots=True)
class ValueChange:
    """One value before and after, as JSON that is cut short if long. None stands for absent."""

    path: str
    old: str | None
    new: str | None


class Changes(msgspec.Struct, array_like=True):
    """The changes that matter most, and the number of further ones."""

    shown: list[ValueChange]
    more: int


def changes_between(old: Record, new: Record) -> Changes:
    """Removals come first, and then changes of access."""
    found = differences(old, new)
    weighed = sorted(islice(found, _MOST_WEIGHED), key=_rank)
    shown = [ValueChange(path, _quoted(before), _quoted(after)) for path, before, after in weighed[:_MOST_SHOWN]]
    return Changes(shown, len(weighed) - len(shown) + sum(1 for _ in found))


def _rank(difference: Difference) -> int:
    return 0 if difference.other is ABSENT else 1 if difference.path.startswith(("/acl", "/legal")) else 2


def _quoted(value: Any) -> str | None:
    return None if value is ABSENT else excerpt(value)
