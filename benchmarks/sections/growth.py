"""Memory and time on inputs that are large or awkward in one way each."""

from benchmarks.growth import GrowthInputs
from benchmarks.runner import Runner
from benchmarks.stand_in import stand_in
from harness.paths import SAMPLE_SCHEMAS

_GROWING_SIZES = (2, 4000, 16_000)  # the first measures start-up


def growth(runner: Runner) -> None:
    """The records are of the sample kinds, and the sandbox answers at once."""
    inputs = GrowthInputs(runner.scratch, runner.seed)
    _anonymous_records(runner, inputs)
    _invalid_records(runner, inputs)
    _reloads(runner, inputs)
    _rejected_chains(runner, inputs)
    _unique_items(runner, inputs)


def _anonymous_records(runner: Runner, inputs: GrowthInputs, megabytes: int = 411) -> None:
    for keyed, name in (False, "without ids"), (True, "with surrogate keys"):
        result = runner.load(runner.cli, inputs.anonymous(megabytes, keyed), SAMPLE_SCHEMAS, latency=0)
        assert result.report.counts["created"] == len(result.report.derived_ids) > 0
        runner.goals.at_most(f"{megabytes} MB of records {name}, peak memory", result.megabytes, 1500, "MB")


def _invalid_records(runner: Runner, inputs: GrowthInputs, count: int = 1_000_000) -> None:
    outputs = [f"--report={runner.scratch}/report.{suffix}" for suffix in ("html", "csv", "txt")]
    outputs.append(f"--rejected={runner.scratch}/rejected.json")
    with stand_in(SAMPLE_SCHEMAS) as platform:
        result = runner.cli.run(inputs.invalid(count, files=100), platform, *outputs)
    assert result.report.counts["rejected"] == count
    runner.goals.at_most(f"{count:,} invalid records with all reports, peak memory", result.megabytes, 1000, "MB")


def _reloads(runner: Runner, inputs: GrowthInputs) -> None:
    result = runner.load(runner.cli, inputs.numeric(10, megabytes=15), SAMPLE_SCHEMAS, latency=0)
    assert result.report.counts["unchanged"] == 10
    runner.goals.at_most("Ten records of 15 MB loaded again, peak memory", result.megabytes, 800, "MB")
    result = runner.load(runner.cli, inputs.long_numbers(3200), SAMPLE_SCHEMAS, latency=0)
    assert result.report.counts["unchanged"] == 3200
    reads = result.calls["storage.read"] + result.calls["storage.get"]
    runner.goals.at_most("3,200 records with a 19-digit number loaded again", reads, 32, "reads")


def _rejected_chains(runner: Runner, inputs: GrowthInputs) -> None:
    for root_first, order in (True, "first"), (False, "last"):
        results = [
            runner.cli.validate(inputs.rejected_chain(length, root_first), SAMPLE_SCHEMAS) for length in _GROWING_SIZES
        ]
        assert [result.report.counts["rejected"] for result in results] == list(_GROWING_SIZES)
        name = f"Chained surrogate keys with a rejected root {order}"
        _linear_goal(runner, f"{name}, peak memory", [result.megabytes for result in results], noise=5)
        _linear_goal(runner, f"{name}, report size", [len(result.report.to_json()) for result in results], noise=1)


def _unique_items(runner: Runner, inputs: GrowthInputs) -> None:
    schemas = inputs.unique_items_schemas()

    def cpu_seconds(count: int) -> float:
        results = [runner.cli.validate(inputs.unique_items(count), schemas) for _ in range(3)]
        assert results[0].report.counts["valid"] == 1
        return min(result.cpu_seconds for result in results)

    _linear_goal(runner, "`uniqueItems` on objects, CPU time", list(map(cpu_seconds, _GROWING_SIZES)), noise=0.1)


def _linear_goal(runner: Runner, name: str, figures: list[float], noise: float) -> None:
    """Four times the input costs 4 times as much if growth is linear, and 16 times if it is quadratic.

    A cost below `noise` cannot be told from start-up, and counts as that much.
    """
    start_up, small, large = figures
    ratio = max(large - start_up, noise) / max(small - start_up, noise)
    runner.goals.at_most(f"{name}, at {_GROWING_SIZES[2]:,}", ratio, 6, f"x that at {_GROWING_SIZES[1]:,}")
