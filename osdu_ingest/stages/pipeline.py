"""Runs any stage after validation: from the work files of the stage before it to its own."""

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from osdu_ingest.errors import PlatformError, UsageError
from osdu_ingest.history.history import History
from osdu_ingest.history.recorder import RunIdentity
from osdu_ingest.platform.services import Platform
from osdu_ingest.schemas.source import SchemaSource
from osdu_ingest.state.load import Load
from osdu_ingest.state.meter import Meter, Step
from osdu_ingest.state.stages import Stage
from osdu_ingest.state.work_folder import RecordTexts, WorkFolder

STOPPED = "The run was interrupted."  # stands in place of an outage


@dataclass
class Job:
    """What the stages of one load work with."""

    work: WorkFolder
    platform: Platform | None  # None for an offline check
    meter: Meter
    schemas: SchemaSource | None = None  # None for the platform's
    history: History | None = None
    run: RunIdentity = field(default_factory=RunIdentity)
    stored_later: Container[str] = ()  # ids to leave alone as superseded
    files: Path | None = None  # the folder that validation found the datasets' files in
    staged: Mapping[str, str] = field(default_factory=dict)  # by dataset id, where an earlier task has sent its file


def run_stage(stage: Stage, parts: Sequence[str], job: Job) -> Load:
    """Call `run(load, texts, job)` in the stage's folder. An outage is not raised but noted in the load's state."""
    job.meter.begin(stage.title, Step.WORK_FILES)
    job.work.forget(parts, stage, *stage.later)
    load = job.work.read(parts, before := stage.earlier[-1])
    if load.state.access_denied:
        raise UsageError(f"The stage '{before.title}' did not finish. {load.state.outage}")
    if load.state.outage:
        raise UsageError(f"The stage '{before.title}' did not finish, so run it again first: {load.state.outage}")
    with recorded(load, stage, job), RecordTexts(job.work, load) as texts:
        import_module(f"osdu_ingest.stages.{stage.folder}.stage").run(load, texts, job)
    return load


@contextmanager
def recorded(load: Load, stage: Stage, job: Job) -> Iterator[None]:
    """However the block ends, write the load's state as that of the stage, with the measures and any outage."""
    load.state.outage = STOPPED  # unless the stage ends, so that no later one builds on half of it
    try:
        yield
        load.state.outage = None
    except PlatformError as error:
        load.state.outage = str(error)
    finally:
        load.state.measures.append(job.meter.measures())
        job.work.write(load, stage)
