"""Makes one state of several: those of a load's parts, or those of a rehearsal's intervals."""

from collections import Counter

import msgspec

from osdu_ingest.state.load import State
from osdu_ingest.state.meter import StageMeasures, Step


def append_state(whole: State, part: State) -> None:
    """The part's records follow those of the whole, so their indexes move."""
    first = len(whole.outcomes)
    for name in "findings", "warnings", "changes", "uploads", "reupload", "rows":
        getattr(whole, name).update((first + index, value) for index, value in getattr(part, name).items())
    whole.blame |= {first + index: first + other for index, other in part.blame.items()}
    whole.overridden |= {first + index: first + other for index, other in part.overridden.items()}
    whole.rewrite += [first + index for index in part.rewrite]
    whole.uploaded += [first + index for index in part.uploaded]
    whole.inputs += [msgspec.structs.replace(each, first_record=first + each.first_record) for each in part.inputs]
    for name in "outcomes", "stamp_marks", "tables", "files", "pruned", "measures":
        getattr(whole, name).extend(getattr(part, name))
    for name in "columns", "renames", "parent_versions":
        getattr(whole, name).update(getattr(part, name))
    whole.notes += [note for note in part.notes if note not in whole.notes]
    whole.withdrawn, whole.kept = part.withdrawn, part.kept  # these say what is left at the end
    whole.partition, whole.options = part.partition, part.options
    whole.outage, whole.not_pruned = whole.outage or part.outage, whole.not_pruned or part.not_pruned


def as_one(tasks: list[StageMeasures]) -> StageMeasures:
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
        tasks[0].name,
        tasks[0].started,
        seconds,
        sum(task.cpu_seconds for task in tasks),
        steps,
        [call for task in tasks for call in task.calls],
        dict(sum((Counter(task.retries) for task in tasks), Counter())),
        processes=round(task_seconds / seconds),
    )
