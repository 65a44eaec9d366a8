"""The main workload on platforms that throttle, queue or time out."""

import statistics
from collections.abc import Sequence

from benchmarks.markdown import print_table
from benchmarks.platforms import Platform
from benchmarks.runner import MAIN, Runner
from osdu_ingest.settings import RETRY_SECONDS, TIMEOUT_SECONDS


def platforms(runner: Runner, chosen: Sequence[Platform]) -> None:
    header = ["Platform", "Limited by", "Time", "Floor", "Ratio", "Writes", "429s", "Versions", "Median wait"]
    print_table(header, (_load_into(runner, platform) for platform in chosen), 2)


def _load_into(runner: Runner, platform: Platform) -> list[str]:
    options = [
        f"--retry-seconds={RETRY_SECONDS * platform.latency}",
        f"--timeout-seconds={TIMEOUT_SECONDS * platform.latency}",
    ]
    result = runner.attempt(runner.cli, runner.workload(MAIN), runner.schemas, platform.settings(), options)
    name, records = platform.name, sum(result.report.counts.values())
    floor, versions = platform.floor_seconds(records), result.new_versions / records
    writes, throttled = result.calls["storage.write"], result.calls["throttled"]
    wait = statistics.median(result.queue_waits or [0]) / platform.latency

    # A load that gives up is a miss, however early it does so.
    if unfinished := records - result.report.counts["created"] - result.report.counts["updated"]:
        runner.goals.at_most(f"{name}, not reported as stored", unfinished, 0, "records")
    else:
        runner.goals.at_most(name, result.seconds / floor, platform.most_ratio, "x floor")
    runner.goals.at_most(f"{name}, versions", versions, 1.02, "a record")
    if platform.queue:
        runner.goals.at_most(f"{name}, median wait in the queue", wait, 2, "s of the model")
    if platform.most_writes:
        runner.goals.at_most(f"{name}, writes", writes, platform.most_writes, "")
    return [
        name,
        result.report.timing.verdict.limited_by,
        f"{result.seconds:.1f} s",
        f"{floor:.1f} s",
        "gave up" if unfinished else f"{result.seconds / floor:.2f}",
        f"{writes:,}",
        f"{throttled:,}",
        f"{versions:.3f}",
        f"{wait:.1f} s" if platform.queue else "",
    ]
