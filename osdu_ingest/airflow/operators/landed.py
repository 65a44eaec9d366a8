"""What a run finds under the landing root."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from osdu_ingest.airflow.config import open_location
from osdu_ingest.airflow.operators.validating import validate_sources
from osdu_ingest.airflow.run import Run
from osdu_ingest.errors import UsageError
from osdu_ingest.inputs.data_folder import DataFolder
from osdu_ingest.inputs.sources import Source
from osdu_ingest.landing.data_folders import data_folders
from osdu_ingest.landing.maps import Maps, find_landed, with_maps
from osdu_ingest.landing.markers import is_marker
from osdu_ingest.landing.periods import PeriodName, interval_folders, landed_folders
from osdu_ingest.settings import LoadOptions
from osdu_ingest.state.load import Load

if TYPE_CHECKING:
    from osdu_ingest.platform.services import Platform


@dataclass(frozen=True)
class Deliveries:
    """How a DAG's landing folders are read, for a task that reads them whole by itself."""

    period: PeriodName = "day"
    maps: Maps = field(default_factory=dict)
    upload_files: bool = False

    def validate(
        self, task: Any, run: Run, platform: "Platform", names: Sequence[str], options: LoadOptions
    ) -> Load | None:
        """None if nothing has landed in these folders."""
        root = root_of(run, task.landing_root)
        if not has_landed(sources := find_landed(names, root, list(self.maps))):
            return None
        files = DataFolder(root, data_folders(root, names, self.period)) if self.upload_files else None
        return validate_sources(run, platform, with_maps_of(task, sources, self.maps), options, files)


def root_of(run: Run, landing_root: str | None) -> Path:
    if not (location := landing_root or run.config.landing_root):
        raise UsageError("No landing root is set. Set landing_root in the [osdu] section of Airflow's configuration.")
    return open_location(location)


def names_to_load(run: Run, root: Path, period: PeriodName) -> list[str]:
    """What the trigger names, or else those of the interval's folders that exist."""
    if run.order.files:
        return run.order.files
    (start, end), present = data_interval(run), landed_folders(root)
    return [name for name in interval_folders(period, start.date(), end.date()) if name in present]


def data_interval(run: Run) -> tuple[datetime, datetime]:
    start, end = run.context.get("data_interval_start"), run.context.get("data_interval_end")
    if not start or not end or start == end:
        raise UsageError(
            "This run does not say what to load. Name folders or files in the trigger, "
            "or give a run of the scheduled DAG a logical date."
        )
    return start, end


def has_landed(sources: Iterable[Source]) -> bool:
    return not all(source.ignored_because and is_marker(source.name) for source in sources)


def with_maps_of(task: Any, sources: Iterable[Source], maps: Maps) -> list[Source]:
    """A map's relative path starts from the folder of the file that defines the task's DAG."""

    def find_map(location: str) -> Path:
        is_relative = "://" not in location and not Path(location).is_absolute()
        return Path(task.dag.folder, location) if is_relative else open_location(location)

    return with_maps(sources, maps, find_map)
