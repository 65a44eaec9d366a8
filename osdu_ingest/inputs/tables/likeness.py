"""Guesses from their names which column belongs to which field."""

import re
from collections import Counter
from collections.abc import Collection

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_UNIT = re.compile(r"[(\[].*?[)\]]")
_FILLERS = frozenset({"current", "default", "of", "the"})
_KEY_WORDS = frozenset({"id", "key", "uwi", "uwbi", "uuid", "guid", "code"})
_LEAST_LIKENESS = 0.7


def likely_columns(columns: Collection[str], fields: Collection[str], entity: str) -> dict[str, str]:
    """A column for each field that has a likely one. No column is given twice."""
    # A table of wellbores says "wellbore name" or just "name" for what the schema calls FacilityName.
    implied = {"facility", *_words(entity)}
    column_words = _without_prefix(columns)
    scores = []
    for field in fields:
        # Most references end in ID, which their columns seldom do.
        spellings = {_words(field) - _FILLERS, _words(field.removesuffix("s").removesuffix("ID")) - _FILLERS}
        for column, words in column_words.items():
            score = max(_likeness(words - implied, each - implied) + _likeness(words, each) / 10 for each in spellings)
            if score >= _LEAST_LIKENESS:
                scores.append((score, field, column))
    chosen: dict[str, str] = {}
    for _, field, column in sorted(scores, key=lambda scored: -scored[0]):
        if field not in chosen and column not in chosen.values():
            chosen[field] = column
    return chosen


def likely_key(columns: Collection[str], entity: str) -> str | None:
    """The column that most likely tells one record from another."""
    own = _words(entity)
    for column, words in _without_prefix(columns).items():
        rest = words - own
        # Registers put their own name before "id", as in "NpdidWellbore".
        if len(rest) == 1 and (rest <= _KEY_WORDS or (own <= words and min(rest).endswith("id"))):
            return column
    return None


def _words(name: str) -> frozenset[str]:
    return frozenset(word.lower() for word in _WORD.findall(_UNIT.sub(" ", name)))


def _without_prefix(columns: Collection[str]) -> dict[str, frozenset[str]]:
    """Each column's words, without one that begins most columns of a wide table, such as "wlb"."""
    firsts = Counter(first.lower() for column in columns for first in _WORD.findall(column)[:1])
    prefixes = {word for word, count in firsts.items() if count > max(3, len(columns) / 2)}
    return {column: _words(column) - prefixes - _FILLERS for column in columns}


def _likeness(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)
