"""Remembers which ids each interval stored, so that reprocessing an old one reverts nothing.

A stored format: one file per interval, named by the interval's end in UTC, holding `{"format": 1, "ids": [...]}`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec

from osdu_ingest.common.json_text import encode
from osdu_ingest.common.locations import entries_of, write_atomically
from osdu_ingest.errors import UsageError

_SUFFIX = "Z.json"


class _Page(msgspec.Struct):
    format: Literal[1]
    ids: list[str]


class Ledger:
    """As seen from the interval that ends at `end`. Only one interval may save at a time."""

    def __init__(self, folder: Path, end: datetime) -> None:
        self._folder = folder
        self._name = f"{end.astimezone(UTC):%Y%m%dT%H%M%S.%f}{_SUFFIX}"

    def stored_later(self, ids: set[str]) -> set[str]:
        found: set[str] = set()
        for path in entries_of(self._folder):
            if path.name.endswith(_SUFFIX) and path.name > self._name:
                found |= ids.intersection(_read(path))
        return found

    @contextmanager
    def claiming(self, ids: set[str]) -> Iterator[set[str]]:
        """Claim ids before they are written, so that no crash can lose a claim.

        Add to the yielded set those that were not stored after all. What an earlier run of the interval claimed stays.
        """
        try:
            earlier = set(_read(self._folder / self._name))
        except FileNotFoundError:
            earlier = set()
        if ids - earlier:
            self._write(earlier | ids)
        released: set[str] = set()
        yield released
        if (released & ids) - earlier:
            self._write(earlier | (ids - released))

    def _write(self, ids: set[str]) -> None:
        with write_atomically(self._folder / self._name) as file:
            file.write(encode(_Page(1, sorted(ids))))


def _read(path: Path) -> list[str]:
    try:
        return msgspec.json.decode(path.read_bytes(), type=_Page).ids
    except msgspec.DecodeError as error:
        raise UsageError(f"{path} is no ledger file that this version can read: {error}") from None
