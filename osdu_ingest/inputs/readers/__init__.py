"""One module for each format, with a subclass of Reader. A new module is found by itself."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from osdu_ingest.inputs.found_records import RecordText, RowRecord
from osdu_ingest.inputs.placeholders import Placeholders
from osdu_ingest.inputs.shapes import TriggerJudge
from osdu_ingest.inputs.tables.options import TableOptions
from osdu_ingest.records.findings import Finding
from osdu_ingest.state.load import Columns, TableNote

if TYPE_CHECKING:
    from osdu_ingest.schemas.field_types import FieldType

_DEFAULT_SUFFIX = ".json"


class Context(NamedTuple):
    """What a reader may need to know about the load."""

    judge_trigger: TriggerJudge
    placeholders: Placeholders
    partition: str
    tables: TableOptions | None
    field_types: Callable[[str], "FieldType"]  # by kind; raises PlatformError


class Reader(ABC):
    """Finds the records in one file's content."""

    suffixes: ClassVar[tuple[str, ...]]

    def __init__(self, name: str, content: bytes, context: Context) -> None:
        self.name, self.content, self.context = name, content, context
        self.refused: list[tuple[str, Finding]] = []  # parts of the file that give no records, by their place
        self.derives_ids = True  # False if no record can lack an id or use a surrogate key
        self.rows: dict[int, list[int]] = {}  # as in the load's state, but by a record's number in this file
        self.columns: Columns = {}
        self.tables: list[TableNote] = []

    @abstractmethod
    def manifests(self) -> Iterable[Iterable[RecordText | RowRecord]]:
        """Each record with its place, in groups. A surrogate key holds within its group."""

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
