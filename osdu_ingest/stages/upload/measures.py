"""Carries what the uploading tasks measured into the report."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from osdu_ingest.state.joining import as_one
from osdu_ingest.state.load import Load
from osdu_ingest.state.meter import Meter, StageMeasures, Step
from osdu_ingest.state.slips import Slips
from osdu_ingest.state.stages import Stage
from osdu_ingest.state.work_folder import WorkFolder, name_of

_TITLE = "upload"


class UploadMeasures:
    """Holds the measurements of every task and attempt since the load's uploads were last planned."""

    def __init__(self, work: WorkFolder, parts: Sequence[str]) -> None:
        self._slips = Slips(work, f"{name_of(parts)}.{_TITLE}", StageMeasures)

    def clear(self) -> None:
        self._slips.clear()

    @contextmanager
    def taken(self, meter: Meter) -> Iterator[None]:
        meter.begin(_TITLE, Step.WAIT_FOR_STORAGE)  # the report tells uploads from writes by their calls
        try:
            yield
        finally:
            self._slips.add(meter.measures())

    def add_to(self, load: Load) -> None:
        if tasks := self._slips.read():
            measures = load.state.measures
            measures.insert(sum(each.name != Stage.SAVE.title for each in measures), as_one(tasks))
