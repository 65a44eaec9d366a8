"""Carries what the uploading tasks measured into the report."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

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
            measures.insert(sum(each.name != Stage.SAVE.title for each in measures), _as_one(tasks))


def _as_one(tasks: list[StageMeasures]) -> StageMeasures:
    """Time in which several tasks ran counts once. Otherwise parallel uploads would look slower than they were."""
    tasks = sorted(tasks, key=lambda task: task.started)
    seconds = reached = 0.0
    for task in tasks:
        end = max(task.started + task.seconds, reached)
        seconds, reached = seconds + end - max(task.started, reached), end
    task_seconds = sum(task.seconds for task in tasks)
    steps: dict[Step, float] = {}
    for task in tasks:
        for step, spent in task.steps.items():
            steps[step] = steps.get(step, 0) + spent * seconds / task_seconds
    return StageMeasures(
        _TITLE,
        tasks[0].started,
        seconds,
        sum(task.cpu_seconds for task in tasks),
        steps,
        [call for task in tasks for call in task.calls],
        dict(sum((Counter(task.retries) for task in tasks), Counter())),
        processes=round(task_seconds / seconds),
    )
