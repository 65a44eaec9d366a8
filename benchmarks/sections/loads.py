"""Whole loads of the usual and the awkward workloads, by the command line, the library and a DAG."""

import statistics
from collections.abc import Callable, Iterable
from functools import cache

from benchmarks.markdown import print_table
from benchmarks.platforms import USUAL
from benchmarks.routes import Cli, Dag, Library, Result, dag_route, measure
from benchmarks.runner import AGAIN, MAIN, ONE, PRODUCTS, SMALL, VALUES, Runner
from harness.paths import COMMAND

_CALLS = ("schema", "search", "storage.read", "storage.write")


def targets(runner: Runner) -> None:
    _print_runs(runner.cli, runner.targets, runner.by_cli)
    main, again = runner.by_cli(MAIN), runner.by_cli(AGAIN)
    for name, most in (MAIN, 1.2), (PRODUCTS, 2.0), (VALUES, 1.5):
        runner.goals.at_most(name, runner.by_cli(name).seconds / _floor(runner.by_cli(name)), most, "x floor")
    runner.goals.at_most(AGAIN, again.seconds / _floor(main), 0.3, "x the first floor")
    runner.goals.at_most(f"{AGAIN}, writes", again.calls["storage.write"], 0, "")
    runner.goals.at_most(SMALL, runner.by_cli(SMALL).seconds, 1.5, "s")
    runner.goals.at_most(f"{MAIN}, peak memory", main.megabytes, 220, "MB")
    runner.goals.at_most(
        "`--help`", statistics.median(measure([COMMAND, "--help"]).seconds for _ in range(5)), 0.3, "s"
    )


def shapes(runner: Runner) -> None:
    _print_runs(runner.cli, runner.shapes, runner.by_cli)

    def cpu_per_byte(name: str) -> float:
        return (runner.by_cli(name).cpu_seconds - runner.by_cli(ONE).cpu_seconds) / runner.workload(name).size

    for name in list(runner.shapes)[1:]:
        runner.goals.at_most(
            f"{name}, CPU per byte", cpu_per_byte(name) / cpu_per_byte(MAIN), 3, "x the main workload's"
        )


def library(runner: Runner) -> None:
    route = Library(runner.scratch)
    _print_runs(route, runner.targets | runner.shapes, lambda name: runner.load(route, runner.workload(name)))


def dag(runner: Runner) -> None:
    by_cli = runner.by_cli(MAIN)  # before Airflow starts to use the cores
    with dag_route(runner.scratch) as route:
        empty = statistics.median(route.empty_run_seconds() for _ in range(3))
        by_dag = cache(lambda name: runner.load(route, runner.workload(name)))
        _print_runs(route, runner.targets | runner.shapes, by_dag)
    name = f"The DAG by reference, less an empty five-task DAG ({empty:.1f} s)"
    runner.goals.at_most(name, (by_dag(MAIN).seconds - empty) / by_cli.seconds, 1.3, "x the CLI")


def _print_runs(route: Cli | Dag, names: Iterable[str], run: Callable[[str], Result]) -> None:
    def row(name: str) -> list[str]:
        result = run(name)
        floor = _floor(result)
        return [
            name,
            f"{result.seconds:.1f} s",
            *([f"{floor:.1f} s", f"{result.seconds / floor:.2f}"] if floor >= 0.5 else ["", ""]),
            *(f"{result.calls[endpoint]:,}" for endpoint in _CALLS),
            f"{result.megabytes:.0f} MB",
        ]

    print_table(
        [route.name, "Time", "Floor", "Ratio", "Schema", "Search", "Reads", "Writes", "Memory"], map(row, names)
    )


def _floor(result: Result) -> float:
    return USUAL.floor_seconds(result.report.counts["created"] + result.report.counts["updated"])
