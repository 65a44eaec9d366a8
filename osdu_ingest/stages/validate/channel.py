"""The messages between a load and one of its validating processes, over a socket pair that only they hold."""

import pickle
import socket
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from osdu_ingest.errors import IngestError, PlatformError
from osdu_ingest.stages.validate.intake import Intake
from osdu_ingest.state.meter import StageMeasures

Topic = Literal["source", "schema", "versions"]


class Assignment(NamedTuple):
    """What a worker is to validate."""

    work_folder: str
    intake: Intake
    relayed: list[int]  # the positions of the sources whose content it must ask for


class Question(NamedTuple):
    """A worker asks for what only the load's own process can get."""

    number: int
    topic: Topic
    subject: Any


class Answer(NamedTuple):
    """The reply to the question with this number."""

    number: int
    value: Any  # an exception is to be raised


class Progress(NamedTuple):
    """How far a worker is."""

    activity: str
    done: int


class Finished(NamedTuple):
    """A worker has written its part."""

    part: str
    outage: str | None
    measures: StageMeasures


class Channel:
    """One end. Any thread may send, and one receives."""

    def __init__(self, end: socket.socket) -> None:
        self._end, self._lock = end, threading.Lock()

    def send(self, message: object) -> None:
        """Does nothing if the other end is gone, which the receiving thread finds out."""
        with self._lock, suppress(OSError), self._end.makefile("wb") as file:
            pickle.dump(message, file, pickle.HIGHEST_PROTOCOL)

    def messages(self) -> Iterator[Any]:
        """Ends when the other process does."""
        with suppress(EOFError, OSError, pickle.UnpicklingError), self._end.makefile("rb") as file:
            while True:
                yield pickle.load(file)


def portable(error: Exception) -> Exception:
    """The error in a form that the other process can rebuild."""
    if isinstance(error, PlatformError):
        return PlatformError(str(error))
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:  # a class may need other arguments than it keeps
        return IngestError(repr(error))
    return error
