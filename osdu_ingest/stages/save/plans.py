"""What saving needs to be told about each record. A load and an undo each answer in their own way."""

from collections.abc import Container, Mapping, Sequence
from typing import Protocol

import msgspec

from osdu_ingest.history.journal import Event
from osdu_ingest.records.changes import Changes
from osdu_ingest.records.findings import Finding
from osdu_ingest.state.load import Outcome


class Plan(msgspec.Struct, gc=False):
    """What is to become of one record. While its outcome is `pending`, it needs the write that `event` describes."""

    outcome: Outcome = Outcome.PENDING
    event: Event | None = None  # for the history; a record without a write has one only if its source changed
    version: int | None = None  # of the stored record, if there is one
    owners: tuple[str, ...] = ()
    findings: list[Finding] = []
    changes: Changes | None = None
    confirms: int | None = None  # the order of an earlier run's event that turns out to have been done
    sends_file: bool = False  # the record is to point to a file that the platform does not have yet
    unindexed: bool = False  # it is written only so that Search indexes it, which no read can confirm


class Texts(Protocol):
    """The content that is to be stored, by index."""

    def many(self, indexes: Sequence[int]) -> dict[int, bytes]: ...


class Plans(Protocol):
    """Decides what each record needs: once well ahead, and once just before its request."""

    def first_look(self, indexes: list[int]) -> dict[int, Plan]: ...

    def last_look(self, texts: Mapping[int, bytes], held: Container[int]) -> dict[int, Plan]: ...
