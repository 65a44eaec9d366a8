"""What it costs to load a table instead of a manifest."""

from benchmarks.markdown import print_table
from benchmarks.runner import Runner
from benchmarks.tables import as_table


def tables(runner: Runner, count: int = 200_000) -> None:
    """The sandbox answers at once. `validate` is timed too, because that is where a table adds work."""
    few = runner.generator.log_curve_types(100)
    table, map_file = as_table(few, runner.scratch / "few-rows")
    table.loaded_before = few.folder
    assert (
        runner.attempt(runner.cli, table, runner.schemas, {}, [f"--map={map_file}"]).report.counts["unchanged"] == 100
    )

    curves = runner.generator.log_curve_types(count)
    table, map_file = as_table(curves, runner.scratch / "many-rows")
    results = {}
    for form, workload, options in ("JSON", curves, []), ("CSV", table, [f"--map={map_file}"]):
        checked = runner.cli.validate(workload, runner.schemas, "--partition=opendes", *options)
        loaded = runner.attempt(runner.cli, workload, runner.schemas, {"latency": 0}, options)
        assert checked.report.counts["valid"] == loaded.report.counts["created"] == count
        results |= {("validate", form): checked, ("run", form): loaded}
    print_table(
        [f"{count:,} records", "Time", "CPU", "Memory"],
        (
            [
                f"`{command}`, {form}",
                f"{each.seconds:.1f} s",
                f"{each.cpu_seconds:.1f} s",
                f"{each.megabytes:.0f} MB",
            ]
            for (command, form), each in sorted(results.items())
        ),
    )
    name, from_csv, from_json = f"A CSV of {count:,} rows", results["run", "CSV"], results["run", "JSON"]
    runner.goals.at_most(f"{name}, CPU time", from_csv.cpu_seconds / from_json.cpu_seconds, 1.5, "x JSON's")
    runner.goals.at_most(f"{name}, peak memory", from_csv.megabytes / from_json.megabytes, 1.5, "x JSON's")
