"""Entries as they stand in a work file: column by column, with each repeated value written once.

Every stage reads all entries on one core, and this form is read without running Python code for each of them.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, islice, repeat
from operator import attrgetter
from typing import Any, Generic, Self, TypeVar

import msgspec

from osdu_ingest.state.load import Entry

Value = TypeVar("Value")


class _Repeating(msgspec.Struct, Generic[Value], array_like=True):
    distinct: list[Value]
    picks: list[int]

    @classmethod
    def of(cls, values: Iterable[Value]) -> "_Repeating[Value]":
        listed = list(values)
        places = dict(zip(dict.fromkeys(listed), count()))
        return cls(list(places), list(map(places.__getitem__, listed)))

    def values(self, known: dict[Any, Any]) -> Iterator[Value]:
        return map(list(map(known.setdefault, self.distinct, self.distinct)).__getitem__, self.picks)


class EntryColumns(msgspec.Struct, array_like=True):
    """Some entries of one part."""

    ids: list[str]
    kinds: _Repeating[str]
    sections: _Repeating[str]
    positions: list[int]
    offsets: list[int]
    sizes: _Repeating[int]
    references: _Repeating[str]  # of all entries, one after another
    reference_counts: list[int]
    open_parents: _Repeating[tuple[str, ...]]
    legal_tags: _Repeating[tuple[str, ...]]
    surrogate_keys: list[str | None]

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> Self:
        def column(name: str) -> list[Any]:
            return list(map(attrgetter(name), entries))

        references = column("references")
        return cls(
            column("id"),
            _Repeating.of(column("kind")),
            _Repeating.of(column("section")),
            column("position"),
            column("offset"),
            _Repeating.of(column("size")),
            _Repeating.of(chain.from_iterable(references)),
            list(map(len, references)),
            _Repeating.of(column("open_parents")),
            _Repeating.of(column("legal_tags")),
            column("surrogate_key"),
        )

    def entries(self, part: int, known: dict[Any, Any]) -> Iterator[Entry]:
        """Through `known`, equal values become one object across calls too."""
        return map(
            Entry,
            self.ids,
            self.kinds.values(known),
            self.sections.values(known),
            map(known.setdefault, self.positions, self.positions),
            self.offsets,
            self.sizes.values(known),
            map(tuple, map(islice, repeat(self.references.values(known)), self.reference_counts)),
            self.open_parents.values(known),
            self.legal_tags.values(known),
            self.surrogate_keys,
            repeat(part),
        )
