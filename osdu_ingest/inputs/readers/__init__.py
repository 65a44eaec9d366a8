"""One module for each format, with a subclass of Reader. A new module is found by itself."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import PurePosixPath
from typing import ClassVar

from osdu_ingest.inputs.shapes import RecordText, TriggerJudge
from osdu_ingest.records.findings import Finding

_DEFAULT_SUFFIX = ".json"


class Reader(ABC):
    """Finds the records in one file's content."""

    suffixes: ClassVar[tuple[str, ...]]

    def __init__(self, name: str, content: bytes, judge_trigger: TriggerJudge) -> None:
        self.name, self.content, self.judge_trigger = name, content, judge_trigger
        self.refused: list[tuple[str, Finding]] = []  # parts of the file that give no records, by their place

    @abstractmethod
    def manifests(self) -> Iterable[Iterable[RecordText]]:
        """Each record's JSON with its place, in groups. A surrogate key holds within its group."""

    @abstractmethod
    def explain(self, error: ValueError) -> Finding:
        """What is wrong with the file, after reading it or parsing one of its records raised this."""


def reader_for(name: str) -> type[Reader]:
    """By the name's suffix. A source with an unknown one, such as a pipe or a dataset, is JSON."""
    readers = readers_by_suffix()
    return readers.get(PurePosixPath(name).suffix.lower(), readers[_DEFAULT_SUFFIX])


@cache
def readers_by_suffix() -> dict[str, type[Reader]]:
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return {suffix: reader for reader in Reader.__subclasses__() for suffix in reader.suffixes}
