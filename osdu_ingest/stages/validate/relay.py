"""Answers the workers' questions, so that credentials stay in one process and each schema is fetched once."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any

from osdu_ingest.common.json_text import encode
from osdu_ingest.common.threads import Pool
from osdu_ingest.errors import PlatformError
from osdu_ingest.inputs.sources import Source
from osdu_ingest.schemas.source import SchemaSource
from osdu_ingest.stages.validate.channel import Answer, Channel, Question, portable


class Relay:
    """Takes questions from any thread, and answers from the pool's."""

    def __init__(self, schemas: SchemaSource, pool: Pool) -> None:
        self._schemas, self._pool = schemas, pool
        self._answers: dict[tuple[str, str], Future[Any]] = {}
        self._lock = threading.Lock()
        self._outage: PlatformError | None = None

    def answer(self, question: Question, share: Sequence[Source], channel: Channel) -> None:
        number, topic, subject = question
        if topic == "source":
            answer = self._pool.submit(_or_error, share[subject].read)
        else:
            with self._lock:
                if (topic, subject) not in self._answers:
                    self._answers[topic, subject] = self._pool.submit(_or_error, partial(self._look_up, topic, subject))
                answer = self._answers[topic, subject]
        answer.add_done_callback(partial(_send, channel, number))

    def _look_up(self, topic: str, kind: str) -> bytes | list[str]:
        if self._outage:
            raise self._outage  # waiting it out once is enough for all workers
        try:
            # Text takes far less memory than the parsed schema.
            return encode(self._schemas.fetch(kind)) if topic == "schema" else self._schemas.versions(kind)
        except PlatformError as error:
            self._outage = error
            raise


def _send(channel: Channel, number: int, answer: Future[Any]) -> None:
    if not answer.cancelled():
        channel.send(Answer(number, answer.result()))


def _or_error(action: Callable[[], object]) -> object:
    try:
        return action()
    except Exception as error:  # the worker treats it as if it had met it itself
        return portable(error)
