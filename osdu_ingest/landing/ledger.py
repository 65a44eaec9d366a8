"""Reads the ledger in which earlier releases noted the ids of each interval, so that the history can take it over.

It has one file for each interval, named by the interval's rank and holding `{"format": 1, "ids": [...]}`.
"""

import re
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from osdu_ingest.common.locations import entries_of
from osdu_ingest.errors import UsageError
from osdu_ingest.state.load import STORED, Outcome
from osdu_ingest.state.run_folders import REPORT
from osdu_ingest.state.stages import Stage

_TIME_IN_A_RUN_ID = re.compile(r"(?:scheduled|backfill)__(\d{4})-(\d\d)-(\d\d)T(\d\d)_(\d\d)_(\d\d)")


class _Page(msgspec.Struct):
    format: Literal[1]
    ids: set[str]


class _Named(msgspec.Struct):
    name: str


class _Timing(msgspec.Struct):
    stages: list[_Named]


class _Report(msgspec.Struct):
    timing: _Timing
    mode: str = "load"
    partition: str | None = None
    run: str | None = None
    outage: str | None = None
    ids: dict[str, list[str]] = {}

    def having(self, *outcomes: Outcome) -> set[str]:
        return {each for outcome in outcomes for each in self.ids.get(outcome, ())}

    @property
    def wrote_a_ledger(self) -> bool:
        # A save that was killed left neither an outage nor its timing.
        began_saving = not self.outage or any(stage.name == Stage.SAVE.title for stage in self.timing.stages)
        return self.mode == "load" and not self.run and began_saving


class Ledger(NamedTuple):
    """The ledger of one DAG and partition, and the folder of that DAG's reports."""

    folder: Path
    reports: Path
    partition: str

    def files(self, known: Container[str]) -> list[str]:
        names = (path.name for path in entries_of(self.folder))
        return sorted(name for name in names if name.endswith("Z.json") and name not in known)

    def ranks(self, files: list[str]) -> dict[str, str]:
        """By id, the last interval that stored it. A file also lists ids that its run's report shows as not stored."""
        doubts = list(self._doubts()) if files else []
        for name in files if doubts else ():
            listed = self._ids(name)
            for doubt in doubts:
                if doubt.accepted <= listed:
                    doubt.candidates[name] = len(listed - doubt.accepted)
        unstored: dict[str, set[str]] = {}
        for doubt in doubts:
            if doubt.candidates:
                unstored.setdefault(self._file_of(doubt), set()).update(doubt.unstored)
        ranks: dict[str, str] = {}
        for name in files:
            ranks |= dict.fromkeys(self._ids(name) - unstored.get(name, set()), name.removesuffix(".json"))
        return ranks

    def _ids(self, name: str) -> set[str]:
        path = self.folder / name
        try:
            return msgspec.json.decode(path.read_bytes(), type=_Page).ids
        except msgspec.DecodeError as error:
            raise UsageError(f"{path} is no ledger file that this version can read: {error}") from None

    def _doubts(self) -> Iterator["_Doubt"]:
        for run in entries_of(self.reports):
            # Reports are the user's to remove. Without one, the ledger's word stands.
            with suppress(FileNotFoundError, NotADirectoryError, msgspec.DecodeError):
                report = msgspec.json.decode((run / REPORT).read_bytes(), type=_Report)
                unstored = report.having(Outcome.PENDING, Outcome.SUPERSEDED)
                if unstored and report.wrote_a_ledger and report.partition == self.partition:
                    yield _Doubt(run, unstored | report.having(*STORED), unstored, {})

    def _file_of(self, doubt: "_Doubt") -> str:
        """A report does not name its interval, and several intervals may well have the same ids."""
        names = list(doubt.candidates)
        if match := _TIME_IN_A_RUN_ID.match(doubt.run.name):
            # The time is the interval's end in Airflow 3, and its start in Airflow 2.
            moment = "{}{}{}T{}{}{}.000000Z.json".format(*match.groups())
            ending, following = [name for name in names if name == moment], [name for name in names if name > moment]
            names = ending + following[:1] or names
        reported = (doubt.run / REPORT).stat().st_mtime

        def likelihood(name: str) -> tuple[int, bool, float]:
            written = (self.folder / name).stat().st_mtime
            return -doubt.candidates[name], written <= reported, written

        return max(names, key=likelihood)


class _Doubt(NamedTuple):
    """A run that did not store all that it had put into the ledger."""

    run: Path
    accepted: set[str]
    unstored: set[str]
    candidates: dict[str, int]  # the files that may be this run's, each with its number of other ids
