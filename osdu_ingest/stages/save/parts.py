"""What differs between storing a load and taking records back, as the writing machinery sees it."""

from collections.abc import Container, Mapping, Sequence
from typing import Protocol

from osdu_ingest.history.journal import Event
from osdu_ingest.stages.save.planner import Plan


class Texts(Protocol):
    """The content that is to be stored, by index."""

    def many(self, indexes: Sequence[int]) -> dict[int, bytes]: ...


class Plans(Protocol):
    """Decides what each record needs: once well ahead, and once just before its request."""

    def first_look(self, indexes: list[int]) -> dict[int, Plan]: ...

    def last_look(self, texts: Mapping[int, bytes], held: Container[int]) -> dict[int, Plan]: ...


def content_of(event: Event) -> bytes:
    """The record that a request stores or deletes."""
    return bytes(event.before if event.action == "delete" else event.sent)
