"""What the stages know about a load: one small entry per record, and what has become of it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Literal

import msgspec

from osdu_ingest.errors import AccessDenied
from osdu_ingest.records.changes import Changes
from osdu_ingest.records.files import Upload
from osdu_ingest.records.finding_pool import FindingPool
from osdu_ingest.records.findings import Code, Finding, shortened
from osdu_ingest.records.ids import MAX_ID_BYTES
from osdu_ingest.settings import LoadOptions
from osdu_ingest.state.meter import StageMeasures

Status = Literal["complete", "rejections", "differences", "no-input", "unfinished"]
Columns = dict[str, dict[str, dict[str, str]]]
"""The column that fills each field, by a table's section, the kind and the path, in which * is any position."""

_POSITION = re.compile(r"/\d+(?=/|$)")


class Outcome(StrEnum):
    """What became of a record. Each has exactly one."""

    CREATED = "created"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    DUPLICATE = "duplicate"
    REJECTED = "rejected"
    PENDING = "pending"
    SUPERSEDED = "superseded"
    VALID = "valid"
    MISSING = "missing"
    DIFFERENT = "different"
    UNINDEXED = "unindexed"
    DELETED = "deleted"
    RESTORED = "restored"


STORED = frozenset({Outcome.CREATED, Outcome.UPDATED, Outcome.UNCHANGED})
_DIFFERENCES = frozenset({Outcome.MISSING, Outcome.DIFFERENT, Outcome.UNINDEXED})
_ALWAYS_COUNTED = STORED | {Outcome.DUPLICATE, Outcome.REJECTED, Outcome.PENDING}


class Entry(msgspec.Struct, array_like=True, gc=False):
    """A record without its content, which stays in the work folder."""

    id: str  # empty when the record has none and none can be derived
    kind: str
    section: str  # such as wells.json#/MasterData
    position: int  # in the section; -1 where the section is the record itself
    offset: int
    size: int
    references: tuple[str, ...] = ()  # each ends in a colon or a version
    open_parents: tuple[str, ...] = ()  # ids of ancestry parents whose version is filled in on saving
    legal_tags: tuple[str, ...] = ()
    surrogate_key: str | None = None  # set where the id is derived; empty if the record came with no id at all
    part: int = 0

    @property
    def source(self) -> str:
        return place_of(self.section, self.position)


def place_of(section: str, position: int) -> str:
    return section if position < 0 else f"{section}/{position}"


class FileNote(msgspec.Struct):
    """A file that gave no records: rejected if it has a finding, else ignored."""

    source: str
    finding: Finding | None = None
    ignored_because: str = ""


class InputFile(msgspec.Struct):
    """A source that was read. The history keeps these too, so they are part of its stored format."""

    name: str
    location: str | None  # the same for the same file in any run; None for JSON that came inline
    sha256: str
    first_record: int  # the index in the load from which its records stand


class TableNote(msgspec.Struct):
    """How a table was read, so that its rows can be found again."""

    section: str
    sheet: str | None
    columns: list[str]
    collected_lists: dict[str, list[list[str]]]  # by kind, the steps to each list that takes an item from each row
    is_returned: bool  # it is a file of rejected rows, so it has only a part of the table
    whole_lists: set[str]  # in such a file, the keys of the collecting records that have all their rows


class State(msgspec.Struct):
    """All that a stage decides. Records are named by their index in the load."""

    outcomes: list[Outcome] = []
    findings: dict[int, list[Finding]] = {}
    warnings: dict[int, list[Finding]] = {}
    stamp_marks: list[int] = []  # for each record, what each stamp did to it
    blame: dict[int, int] = {}  # a rejected dependant -> the record that is the root cause
    overridden: dict[int, int] = {}  # a copy that lost under the winner rule -> the copy that won
    changes: dict[int, Changes] = {}  # what each update changes
    rewrite: list[int] = []  # to be written even when unchanged, so that Search indexes them again
    renames: dict[str, str] = {}  # the derived id of a correction -> the earlier id that it keeps
    parent_versions: dict[str, int] = {}
    uploads: dict[int, Upload] = {}  # the files that were found for each dataset
    uploaded: list[int] = []  # the datasets that this run stored with newly sent files, or in a dry run would
    reupload: dict[int, str] = {}  # the datasets whose stored files failed a download, each with its fault
    rows: dict[int, list[int]] = {}  # all the rows of each record that stands for several rows of a table
    columns: Columns = {}
    tables: list[TableNote] = []
    files: list[FileNote] = []
    inputs: list[InputFile] = []
    run: str | None = None  # its id in the history
    undoes: str | None = None  # the id of the run that this one takes back
    withdrawn: list[str] = []  # records of the named load that it lacks, and that are still on the platform
    pruned: list[str] = []
    kept: dict[str, str] = {}  # why pruning left each of these withdrawn records
    not_pruned: str | None = None  # why pruning did not take place at all
    partition: str | None = None
    options: dict[str, Any] = {}  # the fields of LoadOptions, as validation was given them
    outage: str | None = None
    notes: list[str] = []  # which services the load did without, and why
    measures: list[StageMeasures] = []

    @property
    def access_denied(self) -> bool:
        return (self.outage or "").startswith(AccessDenied.OPENING)

    @property
    def has_faults(self) -> bool:
        return bool(self.findings or self.not_pruned or any(note.finding for note in self.files))

    @property
    def dry_run(self) -> bool:
        return bool(self.options.get("dry_run"))


@dataclass
class Load:
    """The records of one run, and their state."""

    parts: list[str] = field(default_factory=list)  # what names this load in its work folder
    entries: list[Entry] = field(default_factory=list)
    state: State = field(default_factory=State)
    replaced: set[int] = field(default_factory=set)  # in a rehearsal, the records whose ids a later interval has
    _pool: FindingPool = field(default_factory=FindingPool, init=False, repr=False, compare=False)

    @property
    def options(self) -> LoadOptions:
        return LoadOptions(**self.state.options)

    def status(self) -> Status:
        """The verdict on the load. The exit code, the report and the DAG run's state all follow from it."""
        state = self.state
        if state.outage or Outcome.PENDING in state.outcomes:
            return "unfinished"
        if not (state.inputs or state.undoes):
            return "no-input"
        if not _DIFFERENCES.isdisjoint(state.outcomes):
            return "differences"
        return "rejections" if state.has_faults else "complete"

    def having(self, *outcomes: Outcome) -> Iterator[int]:
        return (index for index, outcome in enumerate(self.state.outcomes) if outcome in outcomes)

    def counts(self) -> dict[str, int]:
        counted = Counter(self.state.outcomes)
        return {
            outcome.value: counted[outcome] for outcome in Outcome if counted[outcome] or outcome in _ALWAYS_COUNTED
        }

    def rename(self, old: Outcome, new: Outcome) -> None:
        self.state.outcomes = [new if outcome is old else outcome for outcome in self.state.outcomes]

    def reject(self, index: int, findings: Iterable[Finding]) -> None:
        self._add(self.state.findings, index, findings)
        self.state.outcomes[index] = Outcome.REJECTED
        self.entries[index].references = ()  # only those of pending records are followed

    def warn(self, index: int, warnings: Iterable[Finding]) -> None:
        self._add(self.state.warnings, index, warnings)

    def reject_dependant(self, index: int, target: int, path: str) -> None:
        """Reject a record because `target`, which it refers to at `path`, will not be on the platform."""
        root = self.state.blame[index] = self.state.blame.get(target, target)
        cause = self.state.findings[root][0]
        message = f"Refers to {shortened(self.entries[target].id, MAX_ID_BYTES)}, which was rejected. Root cause"
        if root != target:
            message += f", in {shortened(self.entries[root].id, MAX_ID_BYTES)}"
        self.reject(index, [Finding(Code.REJECTED_REFERENCE, path, f"{message}: {cause.message}", cause.subject)])

    def _add(self, known: dict[int, list[Finding]], index: int, new: Iterable[Finding]) -> None:
        if self.state.columns and (by_kind := self.state.columns.get(self.entries[index].section)):
            new = [_naming_column(finding, by_kind.get(self.entries[index].kind, {})) for finding in new]
        known[index] = self._pool.share([*known.get(index, ()), *new])


def _naming_column(finding: Finding, columns: dict[str, str]) -> Finding:
    path = _POSITION.sub("/*", finding.path)
    column = columns.get(path) or columns.get(path.removesuffix("/*"))
    if not column or finding.code is Code.INVALID_CELL:  # that one names its own
        return finding
    return replace(finding, message=f"Column {column}: {finding.message}")
