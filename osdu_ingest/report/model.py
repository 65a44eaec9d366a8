"""The report. Users keep these, so a field may be added but never changed or removed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Literal, Self

import pydantic_core
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from osdu_ingest.common.json_text import to_utf8
from osdu_ingest.common.locations import afresh
from osdu_ingest.errors import UsageError
from osdu_ingest.records.changes import ValueChange
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.report.pieces import JsonPieces
from osdu_ingest.state.load import Status, place_of

Mode = Literal["load", "dry-run", "validate", "verify", "undo"]
Route = Literal["dag", "rehearsal"]
Limiter = Literal[
    "input",
    "cpu",
    "work-folder",
    "schema",
    "search",
    "legal",
    "storage",
    "storage-throttled",
    "storage-queued",
    "storage-gateway",
    "concurrency",
    "references",
    "uploads",
    "downloads",
    "outage",
]

_EXIT_CODES: dict[Status, int] = {"complete": 0, "rejections": 1, "differences": 1, "no-input": 2, "unfinished": 3}


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True)


# What can stand once for each record is a dataclass with slots, which takes a tenth of the memory of a model.
@dataclass(slots=True, kw_only=True)
class RejectedRecord:
    """A record that was not written, and why."""

    id: str | None
    kind: str | None
    source: str
    findings: list[Finding]
    surrogate_key: str | None = None
    causes: Annotated[list[int], Field(description="Positions in the report's `causes`.")] = field(default_factory=list)


@dataclass(slots=True, kw_only=True)
class Input:
    """A file, or JSON that came inline, from which records were read."""

    name: str
    sha256: str
    counts: Annotated[dict[str, int], Field(description="Its records by outcome.")]


@dataclass(slots=True, kw_only=True)
class Places:
    """Where some records stand: each at `section/position`, or at `section` itself if its position is -1."""

    section: str
    positions: list[int]


class RejectedFile(_Part):
    """A file, or a part of one, that gave no records because of a fault."""

    source: str
    findings: list[Finding]


class IgnoredFile(_Part):
    """A file in a folder that is not meant as input."""

    source: str
    reason: str


class Example(_Part):
    """One record that shows a cause."""

    id: str | None
    source: str
    finding: Finding


class Cause(_Part):
    """Rejections that one kind of correction would cure. A record with several causes counts under each."""

    code: Code
    title: str
    records: int
    dependants: int = Field(description="Those of the records that are rejected only through another record.")
    missing_ids: list[str]
    examples: list[Example]
    remedy: str
    files: dict[str, int] = Field(default={}, description="The number of records to correct in each input.")

    @property
    def full_title(self) -> str:
        """In earlier releases a title was no sentence, and left out the dependants."""
        if self.dependants and not self.title.endswith("."):
            return f"{self.title} ({self.dependants:,} of them through another record)"
        return self.title


class WarningCause(_Part):
    """Warnings that one kind of correction would cure. They change neither a record's outcome nor the status."""

    code: Code
    title: str
    records: int
    examples: list[Example]
    remedy: str
    ids: list[str] = Field(description="Every record concerned. One that has no id is named by its place.")
    files: dict[str, int] = Field(default={}, description="The number of those records in each input.")


@dataclass(slots=True, kw_only=True)
class DerivedId:
    """The id that a record without one was given."""

    source: str
    surrogate_key: str | None
    id: str


@dataclass(slots=True, kw_only=True)
class Change:
    """Where a record differs from the stored one."""

    id: str
    source: str
    paths: list[str]
    values: list[ValueChange] = field(default_factory=list)
    more: int = 0  # changes beyond those that are listed


@dataclass(slots=True, kw_only=True)
class Overridden:
    """A copy of a record that lost to a different copy."""

    id: str
    source: str
    winner: str


@dataclass(slots=True, kw_only=True)
class UploadedFile:
    """A file that was uploaded for a dataset. Its path is relative to the folder of files."""

    id: str
    path: str
    size: int


class FileCount(_Part):
    """A number of files, and their size together."""

    files: int
    bytes: int


class Uploads(_Part):
    """What became of the files that were found for datasets. A file counts once for each dataset that uses it."""

    uploaded: FileCount = Field(description="In a dry run or `verify`, those that a load would upload.")
    already_stored: FileCount
    not_uploaded: FileCount = Field(description="Those of all other datasets, such as rejected and pending ones.")
    files: list[UploadedFile] = Field(description="Each file that `uploaded` counts.")
    damaged: dict[str, str] = Field(description="By dataset id, what a download showed to be wrong with its files.")


class StepTiming(_Part):
    """The time of one step of a stage."""

    name: str
    seconds: float
    share: float = Field(description="Of the time of all stages, from 0 to 1.")


class StageTiming(StepTiming):
    """The time of one stage, with its steps."""

    start: float = Field(description="Seconds after the first stage began.")
    cpu_seconds: float
    steps: list[StepTiming]


class ServiceTiming(_Part):
    """The calls to one service, and their latencies."""

    calls: int
    retries: int
    throttled: int
    operations: dict[str, int]
    p50_seconds: float
    p95_seconds: float
    p99_seconds: float


class Request(_Part):
    """One call to a service."""

    service: str
    operation: str
    start: float
    seconds: float
    status: int = Field(description="0 when no reply came.")
    records: int


class Verdict(_Part):
    """What limited the load's speed, and what to change."""

    limited_by: Limiter
    text: str
    advice: str


class Timing(_Part):
    """Where the load's time went."""

    seconds: float
    stages: list[StageTiming]
    services: dict[str, ServiceTiming]
    writes: list[Request]
    slowest: list[Request]
    verdict: Verdict


class Report(_Part):
    """What became of each record of a load."""

    format: Literal[1] = 1
    status: Status
    counts: dict[str, int] = Field(description="Records by outcome. They add up to the records read.")
    mode: Mode = "load"
    route: Route | None = Field(
        default=None, description="Set if Airflow made the report: for a DAG run, or for the rehearsal of a backfill."
    )
    partition: str | None = None
    run: str | None = Field(default=None, description="The id in the history of a run that kept one.")
    undoes: str | None = Field(default=None, description="The id of the run that an undo takes back.")
    started: datetime | None = None
    outage: str | None = None
    access_denied: bool = Field(
        default=False, description="Whether `outage` is about credentials or roles, which running again does not cure."
    )
    notes: list[str] = Field(default=[], description="Which services the load did without, and why.")
    inputs: list[Input] = []
    causes: list[Cause] = []
    warnings: list[WarningCause] = []
    rejected: list[RejectedRecord] = []
    rejected_files: list[RejectedFile] = []
    ignored_files: list[IgnoredFile] = []
    ids: dict[str, list[str]] = Field(default={}, description="The ids of all other records, by outcome.")
    places: dict[str, list[Places]] = Field(default={}, description="Where those records stand, in the same order.")
    derived_ids: list[DerivedId] = []
    changes: list[Change] = Field(
        default=[],
        description="What each update changes, or would change: up to 20 values, with removals and access first.",
    )
    overridden: list[Overridden] = Field(
        default=[], description="Duplicates whose differing content lost to another copy."
    )
    withdrawn: list[str] = Field(
        default=[], description="Records that the named load once had and now lacks, and that were not pruned."
    )
    pruned: list[str] = Field(default=[], description="Withdrawn records that this run deleted, or would delete.")
    kept: dict[str, str] = Field(default={}, description="Why pruning left each of these withdrawn records.")
    not_pruned: str | None = Field(default=None, description="Why nothing was pruned, although that was asked for.")
    uploads: Uploads | None = Field(default=None, description="Set if files were found for datasets.")
    timing: Timing

    @property
    def ok(self) -> bool:
        return self.status == "complete"

    @property
    def dry_run(self) -> bool:
        return self.mode == "dry-run"

    @property
    def writes(self) -> bool:
        """Whether this kind of run may change the platform."""
        return self.mode in ("load", "undo")

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self.status]

    def ids_with_sources(self, outcome: str) -> Iterator[tuple[str, str]]:
        """Each id of `ids[outcome]` with its place in the input, which is empty in reports of earlier releases."""
        places = self.places.get(outcome, ())
        sources = (place_of(each.section, position) for each in places for position in each.positions)
        return zip_longest(self.ids.get(outcome, ()), sources, fillvalue="")

    def to_json(self) -> bytes:
        return b"".join(self.json_pieces())

    def json_pieces(self) -> Iterator[bytes]:
        return JsonPieces(partial(pydantic_core.to_json, indent=1), indent=1, items_per_piece=1000).of(self)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(to_utf8(afresh(path).read_bytes()))
        except ValidationError as error:
            fault = error.errors()[0]
            where = "/".join(map(str, fault["loc"]))
            raise UsageError(f"{path} is no report that this version can read: {where} {fault['msg']}") from None
        except (OSError, ValueError) as error:
            raise UsageError(f"{path} cannot be read: {error}") from None
