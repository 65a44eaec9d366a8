"""Names what limited a load, and the one thing to change."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

from osdu_ingest.report.model import Limiter, Verdict
from osdu_ingest.state.meter import Call, StageMeasures, Step

# A stage that keeps a core this busy is not really waiting, whatever its main thread does.
_CPU_BOUND_SHARE = 0.75
_THROTTLED_SHARE = 0.01
_SECONDS_WORTH_TUNING = 1

_LIMITERS: dict[Step, Limiter] = {
    Step.READ_INPUT: "input",
    Step.WORK_FILES: "work-folder",
    Step.WAIT_FOR_SCHEMA: "schema",
    Step.WAIT_FOR_SEARCH: "search",
    Step.WAIT_FOR_LEGAL: "legal",
    Step.WAIT_FOR_STORAGE: "storage",
}
_WORDS: dict[Limiter, tuple[str, str]] = {
    "input": ("reading the input", "Move the files to a local disk or a nearer store."),
    "cpu": ("our own CPU", "Use a faster core, or let Osdu_ingest_landing spread validation over workers."),
    "work-folder": ("the work folder", "Move it (TMPDIR, or work_folder in Airflow) to a faster disk or store."),
    "schema": ("the Schema service", "Pass --schemas, with a folder filled by osdu-ingest schemas pull."),
    "search": ("Search", "Raise --concurrency if Search has spare capacity."),
    "legal": ("the Legal service", "No setting of ours helps: ask the platform's operators about Legal."),
    "storage": ("Storage, which was working and not throttling", "Raise --concurrency if Storage has spare capacity."),
    "storage-throttled": (
        "Storage, which throttled writes",
        "Set --concurrency {peak}, or give Storage more capacity.",
    ),
}


def judge(stages: Sequence[StageMeasures], writes: Sequence[Call]) -> Verdict:
    seconds: dict[Limiter, float] = defaultdict(float)
    for stage in stages:
        cpu_bound = stage.cpu_seconds > _CPU_BOUND_SHARE * stage.seconds
        for step, spent in stage.steps.items():
            seconds["cpu" if cpu_bound else _LIMITERS.get(step, "cpu")] += spent
    limiter: Limiter = max(seconds, key=lambda name: seconds[name]) if seconds else "cpu"
    share = f"{seconds[limiter]:.2f} s of {sum(seconds.values()):.2f} s"
    if limiter == "storage" and sum(call.status == 429 for call in writes) > _THROTTLED_SHARE * len(writes):
        limiter = "storage-throttled"
    name, advice = _WORDS[limiter]
    if sum(seconds.values()) < _SECONDS_WORTH_TUNING:
        advice = "A load this short needs no tuning."
    return Verdict(limited_by=limiter, text=f"Limited by {name}: {share}.", advice=advice.format(peak=_peak(writes)))


def _peak(writes: Sequence[Call]) -> int:
    """The most writes that Storage took at once."""
    taken = [call for call in writes if call.status == 201]
    changes = sorted([(call.started, 1) for call in taken] + [(call.started + call.seconds, -1) for call in taken])
    return max(accumulate(change for _, change in changes), default=1)
