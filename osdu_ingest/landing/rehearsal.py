"""Runs intervals one after another as a backfill would, on a platform and a history that keep nothing."""

import tempfile
from contextlib import ExitStack, closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Self

from osdu_ingest.history.recorder import RunIdentity
from osdu_ingest.landing.markers import is_marker
from osdu_ingest.landing.rehearsed_history import RehearsedHistory
from osdu_ingest.landing.rehearsed_platform import Writes, turn_into_rehearsal
from osdu_ingest.landing.saving import Interval, save_interval
from osdu_ingest.platform.services import Platform
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.stages.pipeline import Job, run_stage
from osdu_ingest.state.joining import append_state, as_one
from osdu_ingest.state.load import Load, State
from osdu_ingest.state.meter import StageMeasures
from osdu_ingest.state.stages import Stage
from osdu_ingest.state.work_folder import WorkFolder

_HINT = "Give a table a pattern in the DAG's maps. If another file may arrive alone, start its name with _."


class Rehearsal(ExitStack):
    """The stages run just as in a real load. From here on, the platform that it was given can no longer write."""

    def __init__(self, work: WorkFolder, platform: Platform, history_root: Path | None, files: Path) -> None:
        super().__init__()
        self._job = Job(work, platform, platform.client.meter, files=files)
        self._platform, self._history_root = platform, history_root
        self._parts: list[str] = []
        self._state = State()

    def __enter__(self) -> Self:
        self._scratch = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="osdu-ingest-")))
        turn_into_rehearsal(self._platform, self.enter_context(closing(Writes(self._scratch / "writes"))))
        return self

    def add(self, validated: Load, interval: Interval) -> Load:
        """Check and save one interval. An outage is not raised but noted in the load's state."""
        load, root, settings = validated, self._history_root, self._platform.settings
        with RehearsedHistory(root, self._scratch / "history", settings) if root else nullcontext() as history:
            job = replace(self._job, history=history, run=RunIdentity())
            if not load.state.outage:
                load = run_stage(Stage.CHECK, load.parts, job)
            if not load.state.outage:
                load = save_interval(load.parts, job, interval)
        if load.status() == "no-input":
            _reject_ignored_files(load.state)
        self._parts += load.parts
        append_state(self._state, load.state)
        return load

    def result(self) -> Load | None:
        """All intervals as one dry run, if there was any."""
        if not self._parts:
            return None
        self._state.options = self._state.options | {"dry_run": True}
        self._state.measures = _by_stage(self._state.measures)
        self._job.work.write(Load(self._parts, state=self._state), Stage.SAVE)
        load = self._job.work.read(self._parts, Stage.SAVE)
        last_part = {entry.id: entry.part for entry in load.entries}
        load.replaced = {
            index for index, entry in enumerate(load.entries) if entry.id and entry.part < last_part[entry.id]
        }
        return load


def _reject_ignored_files(state: State) -> None:
    for note in state.files:
        if not note.finding and not is_marker(note.source):
            reason = f"Ignored ({note.ignored_because}). Its run would fail, since no file of it gives a record."
            note.finding, note.ignored_because = Finding(Code.UNREADABLE_FILE, "", reason, hint=_HINT), ""


def _by_stage(measures: list[StageMeasures]) -> list[StageMeasures]:
    """Each stage once, with its time in all the intervals, and starting where the one before it ends."""
    stages, moment = [], measures[0].started
    for name in dict.fromkeys(each.name for each in measures):
        stage = as_one([each for each in measures if each.name == name])
        stage.started, moment = moment, moment + stage.seconds
        stages.append(stage)
    return stages
