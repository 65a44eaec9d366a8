"""Names what limited a load, and the one thing to change."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

from osdu_ingest.common.phrases import counted
from osdu_ingest.records.limits import MAX_RECORDS_PER_WRITE
from osdu_ingest.report.model import Limiter, Verdict
from osdu_ingest.settings import MAX_CONCURRENCY
from osdu_ingest.state.meter import Call, Pacing, StageMeasures, Step, is_write

# A stage that keeps a core this busy is not really waiting, whatever its main thread does.
_CPU_BOUND_SHARE = 0.75
# A reply takes time to arrive, so for a moment a write seems to overlap the one that got its place.
_SHARE_AT_CAPACITY = 0.1
_SECONDS_WORTH_TUNING = 1
_UPLOADING_CALLS = (("store", "upload"), ("dataset", "location"))

_MORE_CAPACITY = "Only more capacity in Storage would make this run quicker."

_LIMITERS: dict[Step, Limiter] = {
    Step.READ_INPUT: "input",
    Step.WORK_FILES: "work-folder",
    Step.WAIT_FOR_SCHEMA: "schema",
    Step.WAIT_FOR_SEARCH: "search",
    Step.WAIT_FOR_LEGAL: "legal",
    Step.WAIT_FOR_STORAGE: "storage",
    Step.DOWNLOAD: "downloads",
}
_WORDS: dict[Limiter, tuple[str, str]] = {
    "input": ("reading the input", "Move the files to a local disk or a nearer store."),
    "cpu": (
        "this machine's CPU",
        "Use more or faster cores, or let Osdu_ingest_landing spread validation over workers.",
    ),
    "work-folder": ("the work folder", "Move it (TMPDIR, or work_folder in Airflow) to a faster disk or store."),
    "schema": ("the Schema service", "Pass --schemas, with a folder filled by osdu-ingest schemas pull."),
    "search": ("Search", "No option helps, so ask the platform's operators about Search."),
    "legal": ("the Legal service", "No option helps, so ask the platform's operators about Legal."),
    "storage": ("the time that Storage took to answer", "Only a faster Storage would make this run quicker."),
    "storage-throttled": ("Storage, which took {peak} at once and refused more", _MORE_CAPACITY),
    "storage-queued": ("Storage, which slowed down beyond {in_flight} at once", _MORE_CAPACITY),
    "storage-gateway": (
        "Storage, whose gateway cut writes off after {deadline}",
        "Batches were kept to {batch_size}. Only more capacity in Storage would make this run much quicker.",
    ),
    "concurrency": (
        "the cap of {in_flight} at once",
        "Raise --concurrency, or leave it out, if Storage can take more.",
    ),
    "uploads": ("uploads", "Run it nearer to the platform's store, or on a faster line."),
    "downloads": ("downloads", "Run it nearer to the platform's store, or leave out --download."),
    "references": (
        "chains of references, which must be stored in order",
        "Only shorter chains would make this run quicker.",
    ),
}


def judge(stages: Sequence[StageMeasures], writes: Sequence[Call], stopped: bool) -> Verdict:
    if stopped:
        text = "The run stopped before its end, so its time says nothing about the platform's speed."
        return Verdict(limited_by="outage", text=text, advice="Judge it by a run that finishes.")
    seconds: dict[Limiter, float] = defaultdict(float)
    for stage in stages:
        cpu_bound = stage.cpu_seconds > _CPU_BOUND_SHARE * stage.seconds * stage.processes
        limiters = dict(_LIMITERS)
        if _waited_for_uploads(stage):
            limiters[Step.WAIT_FOR_STORAGE] = "uploads"
        for step, spent in stage.steps.items():
            seconds["cpu" if cpu_bound else limiters.get(step, "cpu")] += spent
    limiter: Limiter = max(seconds, key=lambda name: seconds[name]) if seconds else "cpu"
    share = f"{seconds[limiter]:.2f} s of {sum(seconds.values()):.2f} s"
    pacing = stages[-1].pacing if stages else None
    if limiter == "storage" and pacing and writes:
        limiter = _within_storage(pacing, writes, stages[-1].seconds)
    name, advice = (words.format(**_figures(pacing, writes) if pacing else {}) for words in _WORDS[limiter])
    if sum(seconds.values()) < _SECONDS_WORTH_TUNING:
        advice = "A run this short needs no tuning."
    return Verdict(limited_by=limiter, text=f"Limited by {name}: {share}.", advice=advice)


def _waited_for_uploads(stage: StageMeasures) -> bool:
    """Files and records travel side by side, so only the calls can tell which of them the stage waited for."""
    uploading = _seconds_in_flight(call for call in stage.calls if (call.service, call.operation) in _UPLOADING_CALLS)
    writing = _seconds_in_flight(call for call in stage.calls if is_write(call.service, call.operation))
    return uploading > max(writing, stage.steps.get(Step.WAIT_FOR_STORAGE, 0) / 2)


def _seconds_in_flight(calls: Iterable[Call]) -> float:
    """How long at least one of them was under way."""
    seconds = covered_until = 0.0
    for start, end in sorted((call.started, call.started + call.seconds) for call in calls):
        seconds += max(0, end - max(start, covered_until))
        covered_until = max(covered_until, end)
    return seconds


def _within_storage(pacing: Pacing, writes: Sequence[Call], seconds: float) -> Limiter:
    if pacing.seconds_held_up > seconds / 2:
        return "references"
    if _peak(writes) >= pacing.in_flight == pacing.most_in_flight < MAX_CONCURRENCY:
        return "concurrency"
    if pacing.deadline_seconds and pacing.batch_size < MAX_RECORDS_PER_WRITE / 2:
        return "storage-gateway"
    if any(call.status == 429 for call in writes):
        return "storage-throttled"
    return "storage-queued" if pacing.found_queue else "storage"


def _figures(pacing: Pacing, writes: Sequence[Call]) -> dict[str, str]:
    return {
        "peak": counted(_peak(writes, _SHARE_AT_CAPACITY), "write"),
        "in_flight": counted(pacing.in_flight, "write"),
        "batch_size": counted(pacing.batch_size, "record"),
        "deadline": f"{pacing.deadline_seconds or 0:.3g} s",
    }


def was_taken(status: int) -> bool:
    """Storage answers a write with 201, and a delete with 204 or 207. A 200 is a gateway's page."""
    return 200 < status < 300


def _peak(writes: Sequence[Call], share: float = 0) -> int:
    """The most writes that Storage took at once, for more than this share of the time that it had any."""
    taken = [call for call in writes if was_taken(call.status)]
    changes = sorted([(call.started, 1) for call in taken] + [(call.started + call.seconds, -1) for call in taken])
    levels = accumulate(change for _, change in changes)
    spells = [(level, end - start) for level, ((start, _), (end, _)) in zip(levels, pairwise(changes), strict=False)]
    spells.sort(reverse=True)
    least = share * sum(seconds for level, seconds in spells if level)
    lasted = accumulate(seconds for _, seconds in spells)
    return next((level for (level, _), seconds in zip(spells, lasted, strict=True) if seconds > least), 1)
