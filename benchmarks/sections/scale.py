"""Loads of a million records."""

import statistics

from benchmarks.markdown import print_table
from benchmarks.routes import pinned_to
from benchmarks.runner import Runner
from benchmarks.stand_in import stand_in
from benchmarks.workloads import MAIN_RECORDS


def cores(runner: Runner, count: int = 1_000_000) -> None:
    workload = runner.generator.log_curve_types(count, files=100)
    rows, seconds = [], {}
    for cores in 2, 1:
        with pinned_to(cores):
            result = runner.cli.validate(workload, runner.schemas)
        assert result.report.counts["valid"] == count
        seconds[cores] = result.seconds
        rows.append([str(cores), f"{result.seconds:.1f} s", f"{result.megabytes:.0f} MB"])
    print_table(["Cores", "Time", "Memory"], rows)
    name = f"`validate` on {count:,} records, on two cores"
    runner.goals.at_least(name, seconds[1] / seconds[2], 1.6, "x the speed on one")


def scale(runner: Runner) -> None:
    """The sandbox answers at once here, so only the product's own work is timed."""
    tenth = runner.load(runner.cli, runner.generator.log_curve_types(100_000, files=10), latency=0)
    million = runner.generator.log_curve_types(1_000_000, files=100)
    slowdowns = []
    with stand_in(runner.schemas) as platform:
        platform.hold(million.outside)
        whole = runner.cli.run(million, platform)
        assert whole.report.counts["created"] == 1_000_000
        # These saves take under two seconds, so one pair would be too noisy.
        for number in range(5):
            more = runner.generator.log_curve_types(first=1_000_000 + number * MAIN_RECORDS)
            into_empty, into_full = runner.load(runner.cli, more, latency=0), runner.cli.run(more, platform)
            assert into_full.report.counts["created"] == MAIN_RECORDS
            slowdowns.append(into_full.stage_seconds("save") / into_empty.stage_seconds("save"))
    runner.goals.at_most("1,000,000 records, peak memory", whole.megabytes, 1000, "MB")
    runner.goals.at_most(
        f"1,000,000 records ({whole.seconds:.0f} s), time per record",
        whole.seconds / 10 / tenth.seconds,
        1.3,
        "x that of 100,000",
    )
    runner.goals.at_most(
        "Saving into a sandbox that holds 1,000,000", statistics.median(slowdowns), 1.3, "x an empty one"
    )
