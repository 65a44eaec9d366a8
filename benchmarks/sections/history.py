"""What the history costs: undoing a run, and a hundred weekly runs."""

import os
from pathlib import Path

from benchmarks.platforms import LATENCY, USUAL
from benchmarks.runner import Runner
from benchmarks.stand_in import stand_in
from benchmarks.weeks import Weeks, bytes_in
from benchmarks.workloads import MAIN_RECORDS, Workload


def undo(runner: Runner) -> None:
    changed = runner.generator.again(1)
    with stand_in(runner.schemas) as platform:
        platform.hold(changed.outside)
        runs = [runner.cli.run(each, platform).report.run for each in (Workload(changed.loaded_before), changed)]
        platform.start_measuring(latency=LATENCY)
        for run, name, outcome in (runs[1], "updated", "restored"), (runs[0], "created", "deleted"):
            result = runner.cli.undo(run, platform)
            assert result.report.counts[outcome] == MAIN_RECORDS
            name = f"Undoing {MAIN_RECORDS:,} {name} records ({result.seconds:.1f} s, {result.megabytes:.0f} MB)"
            runner.goals.at_most(name, result.seconds / USUAL.floor_seconds(MAIN_RECORDS), 1.3, "x floor")


def weeks(runner: Runner) -> None:
    workload, history = runner.generator.log_curve_types(100_000, outside=1998), Path(os.environ["OSDU_HISTORY"])
    weeks = Weeks(workload, runner.seed)
    with stand_in(runner.schemas) as platform:
        platform.hold(workload.outside)
        empty = bytes_in(history)
        runner.cli.run(workload, platform)
        seconds, sizes = {}, {1: bytes_in(history) - empty}
        for week in 2, 100:
            platform.start_measuring(latency=0)
            weeks.skip_to(week - 1, platform)
            weeks.write_next()
            platform.start_measuring(latency=LATENCY)
            result = runner.cli.run(workload, platform)
            assert result.report.counts["updated"] == 1000
            seconds[week], sizes[week] = result.seconds, bytes_in(history) - empty
    name = f"The 100th weekly run of 100,000 records with 1% changed ({seconds[100]:.1f} s)"
    runner.goals.at_most(name, seconds[100] / seconds[2], 1.2, "x the 2nd")
    # By then twice as many records have been written, and an update is kept with the content before it.
    runner.goals.at_most(
        f"The history after it ({sizes[100] / 1e6:.0f} MB)", sizes[100] / sizes[2], 3, "x that after the 2nd"
    )
