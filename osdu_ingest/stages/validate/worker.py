"""The program of a process that validates a share of a load. It has no credentials and calls no service."""

import os
import socket
import sys
import threading
import traceback
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

from osdu_ingest.common.json_text import decode
from osdu_ingest.stages.validate.channel import (
    Answer,
    Assignment,
    Channel,
    Finished,
    Progress,
    Question,
    Topic,
    portable,
)
from osdu_ingest.stages.validate.stage import write_part
from osdu_ingest.state.meter import Meter
from osdu_ingest.state.stages import Stage
from osdu_ingest.state.work_folder import WorkFolder

_KILOBYTES_BETWEEN_REPORTS = 500


class _Parent:
    """The load's own process, which supplies schemas and any source that is not a file in a local folder."""

    def __init__(self, channel: Channel, answers: Iterator[Answer]) -> None:
        self._channel, self._numbers = channel, count()
        self._awaited: dict[int, Future[Any]] = {}
        self._reported = 0
        threading.Thread(target=self._listen, args=(answers,), daemon=True).start()

    def fetch(self, kind: str) -> dict[str, Any] | None:
        schema: dict[str, Any] | None = decode(self.ask("schema", kind))
        return schema

    def versions(self, kind: str) -> list[str]:
        return list(self.ask("versions", kind))

    def ask(self, topic: Topic, subject: object) -> Any:
        number = next(self._numbers)
        answer = self._awaited[number] = Future()
        self._channel.send(Question(number, topic, subject))
        if isinstance(value := answer.result(), Exception):
            raise value
        return value

    def progress(self, activity: str, done: int, total: int) -> None:
        if done == total or done >= self._reported + _KILOBYTES_BETWEEN_REPORTS:
            self._reported = done
            self._channel.send(Progress(activity, done))

    def _listen(self, answers: Iterator[Answer]) -> None:
        for answer in answers:
            self._awaited.pop(answer.number).set_result(answer.value)
            del answer  # it may hold a whole file
        os._exit(1)  # the parent is gone, perhaps killed, and nobody will read the part


def _validate(assignment: Assignment, parent: _Parent) -> Finished:
    work, sources, meter = WorkFolder(assignment.work_folder), list(assignment.intake.sources), Meter(parent.progress)
    for index in assignment.relayed:
        sources[index] = replace(sources[index], read=partial(parent.ask, "source", index))
    load = write_part(work, assignment.intake._replace(sources=sources), parent, meter)
    work.write(load, Stage.VALIDATE)
    return Finished(load.parts[0], load.state.outage, meter.measures())


def main() -> None:
    channel = Channel(socket.socket(fileno=int(sys.argv[1])))
    messages = channel.messages()
    if assignment := next(messages, None):
        try:
            channel.send(_validate(assignment, _Parent(channel, messages)))
        except Exception as error:
            error.add_note(traceback.format_exc())
            channel.send(portable(error))
    os._exit(0)  # an orderly exit would wait for threads that still await an answer


if __name__ == "__main__":
    main()
