"""The benchmark's sections. Each prints a table, and notes its goals as met or missed."""

import os
import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from benchmarks.baseline import Baseline, cached_validation_seconds, records_of
from benchmarks.chart import write_chart
from benchmarks.deliveries import Deliveries, Delivery
from benchmarks.growth import GrowthInputs
from benchmarks.platforms import LATENCY, USUAL, Platform
from benchmarks.routes import Cli, Dag, Library, Result, dag_route, measure, pinned_to
from benchmarks.stand_in import StandIn, stand_in
from benchmarks.tables import as_table
from benchmarks.weeks import Weeks, bytes_in
from benchmarks.workloads import MAIN_RECORDS, Generator, Workload
from harness.paths import COMMAND, SAMPLE_SCHEMAS
from osdu_ingest.sandbox.settings import Settings
from osdu_ingest.schemas.folder import SchemaFolder
from osdu_ingest.settings import RETRY_SECONDS, TIMEOUT_SECONDS
from osdu_ingest.state.meter import Step

MAIN, AGAIN, SMALL = "42,917 LogCurveType records", "The same again", "800 of them"
PRODUCTS, VALUES, ONE = "1,000 work products", "Reference values", "One record"
_GROWING_SIZES = (2, 4000, 16_000)  # the first measures start-up
_UPLOAD_PLATFORM = replace(USUAL, latency=0.25)
_CALLS = ("schema", "search", "storage.read", "storage.write")


class Suite:
    def __init__(
        self, scratch: Path, data: Path, seed: int, chart: Path | None, platforms: Sequence[Platform], scale: float
    ) -> None:
        self._platforms, self._seed, self._deliveries = platforms, seed, Deliveries(scratch, seed, scale)
        self._scratch, self._schemas, self._chart = scratch, data / "osdu-schemas", chart
        self._generator = generator = Generator(scratch, data, seed)
        self._cli, self._growth = Cli(scratch), GrowthInputs(scratch, seed)
        self._targets = {
            MAIN: generator.log_curve_types,
            AGAIN: generator.again,
            SMALL: partial(generator.log_curve_types, 800),
            PRODUCTS: generator.work_products,
            VALUES: generator.reference_values,
        }
        self._shapes = {
            ONE: partial(generator.log_curve_types, 1),
            "200 records of 200 KB": generator.large_records,
            "400 kinds": generator.many_kinds,
            "A chain 5,000 deep": generator.deep_chain,
            "Every record invalid": generator.all_invalid,
            "1% changed": partial(generator.again, 0.01),
            "100,000 outside references": partial(generator.log_curve_types, outside=100_000),
        }
        self._workload: Callable[[str], Workload] = cache(lambda name: (self._targets | self._shapes)[name]())
        self._by_cli: Callable[[str], Result] = cache(lambda name: self._run(self._cli, self._workload(name)))
        self.goals: list[tuple[str, str, str, str]] = []

    def targets(self) -> None:
        self._print_runs(self._cli, self._targets, self._by_cli)
        main, again = self._by_cli(MAIN), self._by_cli(AGAIN)
        for name, most in (MAIN, 1.2), (PRODUCTS, 2.0), (VALUES, 1.5):
            self._goal(name, self._by_cli(name).seconds / _floor(self._by_cli(name)), most, "x floor")
        self._goal(AGAIN, again.seconds / _floor(main), 0.3, "x the first floor")
        self._goal(f"{AGAIN}, writes", again.calls["storage.write"], 0, "")
        self._goal(SMALL, self._by_cli(SMALL).seconds, 1.5, "s")
        self._goal(f"{MAIN}, peak memory", main.megabytes, 220, "MB")
        self._goal("`--help`", statistics.median(measure([COMMAND, "--help"]).seconds for _ in range(5)), 0.3, "s")

    def shapes(self) -> None:
        self._print_runs(self._cli, self._shapes, self._by_cli)

        def cpu_per_byte(name: str) -> float:
            return (self._by_cli(name).cpu_seconds - self._by_cli(ONE).cpu_seconds) / self._workload(name).size

        for name in list(self._shapes)[1:]:
            self._goal(f"{name}, CPU per byte", cpu_per_byte(name) / cpu_per_byte(MAIN), 3, "x the main workload's")

    def tables(self, count: int = 200_000) -> None:
        """Without latency. Validation alone is shown too, since all that a table adds is spent there."""
        few = self._generator.log_curve_types(100)
        table, map_file = as_table(few, self._scratch / "few-rows")
        table.loaded_before = few.folder
        assert (
            self._attempt(self._cli, table, self._schemas, {}, [f"--map={map_file}"]).report.counts["unchanged"] == 100
        )

        curves = self._generator.log_curve_types(count)
        table, map_file = as_table(curves, self._scratch / "many-rows")
        results = {}
        for form, workload, options in ("JSON", curves, []), ("CSV", table, [f"--map={map_file}"]):
            checked = self._cli.validate(workload, self._schemas, "--partition=opendes", *options)
            loaded = self._attempt(self._cli, workload, self._schemas, {"latency": 0}, options)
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
        self._goal(f"{name}, CPU time", from_csv.cpu_seconds / from_json.cpu_seconds, 1.5, "x JSON's")
        self._goal(f"{name}, peak memory", from_csv.megabytes / from_json.megabytes, 1.5, "x JSON's")

    def undo(self) -> None:
        changed = self._generator.again(1)
        with stand_in(self._schemas) as platform:
            platform.hold(changed.outside)
            runs = [self._cli.run(each, platform).report.run for each in (Workload(changed.loaded_before), changed)]
            platform.start_measuring(latency=LATENCY)
            for run, name, outcome in (runs[1], "updated", "restored"), (runs[0], "created", "deleted"):
                result = self._cli.undo(run, platform)
                assert result.report.counts[outcome] == MAIN_RECORDS
                name = f"Undoing {MAIN_RECORDS:,} {name} records ({result.seconds:.1f} s, {result.megabytes:.0f} MB)"
                self._goal(name, result.seconds / USUAL.floor_seconds(MAIN_RECORDS), 1.3, "x floor")

    def weeks(self) -> None:
        workload, history = self._generator.log_curve_types(100_000, outside=1998), Path(os.environ["OSDU_HISTORY"])
        weeks = Weeks(workload, self._seed)
        with stand_in(self._schemas) as platform:
            platform.hold(workload.outside)
            empty = bytes_in(history)
            self._cli.run(workload, platform)
            seconds, sizes = {}, {1: bytes_in(history) - empty}
            for week in 2, 100:
                platform.start_measuring(latency=0)
                weeks.skip_to(week - 1, platform)
                weeks.write_next()
                platform.start_measuring(latency=LATENCY)
                result = self._cli.run(workload, platform)
                assert result.report.counts["updated"] == 1000
                seconds[week], sizes[week] = result.seconds, bytes_in(history) - empty
        name = f"The 100th weekly run of 100,000 records with 1% changed ({seconds[100]:.1f} s)"
        self._goal(name, seconds[100] / seconds[2], 1.2, "x the 2nd")
        # By then twice as many records have been written, and an update is kept with the content before it.
        self._goal(
            f"The history after it ({sizes[100] / 1e6:.0f} MB)", sizes[100] / sizes[2], 3, "x that after the 2nd"
        )

    def uploads(self) -> None:
        self._uploads_by(self._cli)

    def uploads_dag(self) -> None:
        with dag_route(self._scratch) as route:
            self._uploads_by(route)

    def _uploads_by(self, route: Cli | Dag) -> None:
        rows: list[list[str]] = []

        def load(name: str, delivery: Delivery, platform: StandIn, outcome: str) -> Result:
            platform.start_measuring(**_UPLOAD_PLATFORM.settings())
            result = route.upload(delivery.workload, platform)
            assert result.report.counts[outcome] == delivery.records, result.report.counts
            result.calls, sent = platform.calls(), platform.uploaded_bytes()
            assert outcome == "unchanged" or sent >= delivery.size
            times = [f"{seconds:.1f} s" for seconds in (result.seconds, result.cpu_seconds)]
            calls = [f"{result.calls[each]:,}" for each in ("upload", "register", "storage.write", "throttled")]
            stages = ", ".join(f"{stage.name} {stage.seconds:.1f} s" for stage in result.report.timing.stages)
            rows.append([name, stages, *times, f"{sent / 1e6:,.0f} MB", *calls, f"{result.megabytes:.0f} MB"])
            return result

        with self._deliveries.like_tno() as delivery, stand_in(self._schemas, route.port) as platform:
            name = f"{delivery.files:,} work products with a file each"
            first, again = load(name, delivery, platform, "created"), load(AGAIN, delivery, platform, "unchanged")
        floor = _UPLOAD_PLATFORM.floor_seconds(delivery.records, delivery.files)
        self._goal(f"{route.name}, {name} (floor {floor:.1f} s)", first.seconds / floor, 1.3, "x floor")
        self._goal(f"{route.name}, those again", again.seconds / floor, 0.3, "x that floor")
        changing = sum(again.calls[each] for each in ("location", "upload", "register", "storage.write"))
        self._goal(f"{route.name}, those again, uploads and writes", changing, 0, "")

        with self._deliveries.one_large_file() as delivery, stand_in(self._schemas, route.port) as platform:
            name = f"one {delivery.size / 1e9:g} GB file"
            large = load(name.replace("one", "One"), delivery, platform, "created")
        self._goal(f"{route.name}, {name}, peak memory", large.megabytes, 300, "MB")
        # Only blocks that travel side by side can beat the time that the model gives one connection.
        alone = Settings(latency=_UPLOAD_PLATFORM.latency).modelled_seconds("upload", delivery.size)
        self._goal(f"{route.name}, {name}", alone / large.seconds, 2, "x one connection's speed", least=True)
        header = [route.name, "Stages", "Time", "CPU", "Sent", "Uploads", "Registrations", "Writes", "429s", "Memory"]
        print_table(header, rows, 2)

    def library(self) -> None:
        route = Library(self._scratch)
        self._print_runs(route, self._targets | self._shapes, lambda name: self._run(route, self._workload(name)))

    def dag(self) -> None:
        by_cli = self._by_cli(MAIN)  # before Airflow starts to use the cores
        with dag_route(self._scratch) as route:
            empty = statistics.median(route.empty_run_seconds() for _ in range(3))
            by_dag = cache(lambda name: self._run(route, self._workload(name)))
            self._print_runs(route, self._targets | self._shapes, by_dag)
        name = f"The DAG by reference, less an empty five-task DAG ({empty:.1f} s)"
        self._goal(name, (by_dag(MAIN).seconds - empty) / by_cli.seconds, 1.3, "x the CLI")

    def validation(self) -> None:
        rows = []
        for name, faster in (MAIN, 15), (VALUES, 2):
            workload = self._workload(name)
            peer = cached_validation_seconds(records_of(workload), SchemaFolder(self._schemas).fetch)
            ours = sorted((self._cli.validate(workload, self._schemas) for _ in range(3)), key=lambda r: r.seconds)[1]
            checking = ours.step_seconds(Step.VALIDATE) + ours.step_seconds(Step.WAIT_FOR_SCHEMA)
            rows.append([name, *(f"{s:.2f} s" for s in (peer, checking, ours.stage_seconds("validate"), ours.seconds))])
            self._goal(
                f"{name}, checking against schemas", peer / checking, faster, "x cached jsonschema's speed", least=True
            )
            if name == MAIN:
                self._goal(
                    f"{name}, whole `validate` command",
                    peer / ours.seconds,
                    6,
                    "x cached jsonschema's speed",
                    least=True,
                )
        print_table(
            ["Validation", "Cached jsonschema", "Checking against schemas", "With reading", "Whole command"], rows
        )

    def baseline(self) -> None:
        workload, ours = self._workload(MAIN), self._by_cli(MAIN)
        with stand_in(self._schemas) as platform:
            platform.hold(workload.outside)
            platform.start_measuring(latency=LATENCY)
            steps = list(Baseline(platform.environment()).steps(workload))
        bars = []
        for stage in dict.fromkeys(step.stage for step in steps):
            bars += [(stage, step.name, step.seconds, step.sampled) for step in steps if step.stage == stage]
            bars.append((stage, "osdu-ingest", ours.stage_seconds(stage), ""))
        print_table(["Stage", "Method", "Time", "Sample"], ([s, m, f"{t:,.1f} s", n] for s, m, t, n in bars), 2)
        if self._chart:
            write_chart(self._chart, [bar[:3] for bar in bars])

    def platforms(self) -> None:
        header = ["Platform", "Limited by", "Time", "Floor", "Ratio", "Writes", "429s", "Versions", "Median wait"]
        print_table(header, map(self._load_into, self._platforms), 2)

    def _load_into(self, platform: Platform) -> list[str]:
        options = [
            f"--retry-seconds={RETRY_SECONDS * platform.latency}",
            f"--timeout-seconds={TIMEOUT_SECONDS * platform.latency}",
        ]
        result = self._attempt(self._cli, self._workload(MAIN), self._schemas, platform.settings(), options)
        name, records = platform.name, sum(result.report.counts.values())
        floor, versions = platform.floor_seconds(records), result.new_versions / records
        writes, throttled = result.calls["storage.write"], result.calls["throttled"]
        wait = statistics.median(result.queue_waits or [0]) / platform.latency

        # A load that gives up is a miss, however early it does so.
        if unfinished := records - result.report.counts["created"] - result.report.counts["updated"]:
            self._goal(f"{name}, not reported as stored", unfinished, 0, "records")
        else:
            self._goal(name, result.seconds / floor, platform.most_ratio, "x floor")
        self._goal(f"{name}, versions", versions, 1.02, "a record")
        if platform.queue:
            self._goal(f"{name}, median wait in the queue", wait, 2, "s of the model")
        if platform.most_writes:
            self._goal(f"{name}, writes", writes, platform.most_writes, "")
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

    def cores(self, count: int = 1_000_000) -> None:
        workload = self._generator.log_curve_types(count, files=100)
        rows, seconds = [], {}
        for cores in 2, 1:
            with pinned_to(cores):
                result = self._cli.validate(workload, self._schemas)
            assert result.report.counts["valid"] == count
            seconds[cores] = result.seconds
            rows.append([str(cores), f"{result.seconds:.1f} s", f"{result.megabytes:.0f} MB"])
        print_table(["Cores", "Time", "Memory"], rows)
        name = f"`validate` on {count:,} records, on two cores"
        self._goal(name, seconds[1] / seconds[2], 1.6, "x the speed on one", least=True)

    def scale(self) -> None:
        """Without latency."""
        tenth = self._run(self._cli, self._generator.log_curve_types(100_000, files=10), latency=0)
        million = self._generator.log_curve_types(1_000_000, files=100)
        slowdowns = []
        with stand_in(self._schemas) as platform:
            platform.hold(million.outside)
            whole = self._cli.run(million, platform)
            assert whole.report.counts["created"] == 1_000_000
            # These saves take under two seconds, so one pair would be too noisy.
            for number in range(5):
                more = self._generator.log_curve_types(first=1_000_000 + number * MAIN_RECORDS)
                into_empty, into_full = self._run(self._cli, more, latency=0), self._cli.run(more, platform)
                assert into_full.report.counts["created"] == MAIN_RECORDS
                slowdowns.append(into_full.stage_seconds("save") / into_empty.stage_seconds("save"))
        self._goal("1,000,000 records, peak memory", whole.megabytes, 1000, "MB")
        self._goal(
            f"1,000,000 records ({whole.seconds:.0f} s), time per record",
            whole.seconds / 10 / tenth.seconds,
            1.3,
            "x that of 100,000",
        )
        self._goal("Saving into a sandbox that holds 1,000,000", statistics.median(slowdowns), 1.3, "x an empty one")

    def growth(self) -> None:
        """Without latency, and with the sample kinds."""
        self._anonymous_records()
        self._invalid_records()
        self._reloads()
        self._rejected_chains()
        self._unique_items()

    def _anonymous_records(self, megabytes: int = 411) -> None:
        for keyed, name in (False, "without ids"), (True, "with surrogate keys"):
            result = self._run(self._cli, self._growth.anonymous(megabytes, keyed), SAMPLE_SCHEMAS, latency=0)
            assert result.report.counts["created"] == len(result.report.derived_ids) > 0
            self._goal(f"{megabytes} MB of records {name}, peak memory", result.megabytes, 1500, "MB")

    def _invalid_records(self, count: int = 1_000_000) -> None:
        outputs = [f"--report={self._scratch}/report.{suffix}" for suffix in ("html", "csv", "txt")]
        outputs.append(f"--rejected={self._scratch}/rejected.json")
        with stand_in(SAMPLE_SCHEMAS) as platform:
            result = self._cli.run(self._growth.invalid(count, files=100), platform, *outputs)
        assert result.report.counts["rejected"] == count
        self._goal(f"{count:,} invalid records with all reports, peak memory", result.megabytes, 1000, "MB")

    def _reloads(self) -> None:
        result = self._run(self._cli, self._growth.numeric(10, megabytes=15), SAMPLE_SCHEMAS, latency=0)
        assert result.report.counts["unchanged"] == 10
        self._goal("Ten records of 15 MB loaded again, peak memory", result.megabytes, 800, "MB")
        result = self._run(self._cli, self._growth.long_numbers(3200), SAMPLE_SCHEMAS, latency=0)
        assert result.report.counts["unchanged"] == 3200
        reads = result.calls["storage.read"] + result.calls["storage.get"]
        self._goal("3,200 records with a 19-digit number loaded again", reads, 32, "reads")

    def _rejected_chains(self) -> None:
        for root_first, order in (True, "first"), (False, "last"):
            results = [
                self._cli.validate(self._growth.rejected_chain(length, root_first), SAMPLE_SCHEMAS)
                for length in _GROWING_SIZES
            ]
            assert [result.report.counts["rejected"] for result in results] == list(_GROWING_SIZES)
            name = f"Chained surrogate keys with a rejected root {order}"
            self._linear_goal(f"{name}, peak memory", [result.megabytes for result in results], noise=5)
            self._linear_goal(f"{name}, report size", [len(result.report.to_json()) for result in results], noise=1)

    def _unique_items(self) -> None:
        schemas = self._growth.unique_items_schemas()

        def cpu_seconds(count: int) -> float:
            results = [self._cli.validate(self._growth.unique_items(count), schemas) for _ in range(3)]
            assert results[0].report.counts["valid"] == 1
            return min(result.cpu_seconds for result in results)

        self._linear_goal("`uniqueItems` on objects, CPU time", list(map(cpu_seconds, _GROWING_SIZES)), noise=0.1)

    def _linear_goal(self, name: str, figures: list[float], noise: float) -> None:
        """Four times the input costs 4 times as much if growth is linear, and 16 times if it is quadratic.

        A cost below `noise` cannot be told from start-up, and counts as that much.
        """
        start_up, small, large = figures
        ratio = max(large - start_up, noise) / max(small - start_up, noise)
        self._goal(f"{name}, at {_GROWING_SIZES[2]:,}", ratio, 6, f"x that at {_GROWING_SIZES[1]:,}")

    def _run(self, route: Cli | Dag, workload: Workload, schemas: Path | None = None, **settings: Any) -> Result:
        result = self._attempt(route, workload, schemas or self._schemas, {"latency": LATENCY} | settings)
        assert not result.report.counts["pending"], result.report.outage
        return result

    def _attempt(
        self, route: Cli | Dag, workload: Workload, schemas: Path, settings: dict[str, Any], options: Sequence[str] = ()
    ) -> Result:
        with stand_in(schemas, route.port) as platform:
            platform.hold(workload.outside)
            if workload.loaded_before:
                self._cli.run(Workload(workload.loaded_before), platform)
            versions_before = platform.settled_version_count()
            platform.start_measuring(**settings)
            result = route.run(workload, platform, *options)
            result.new_versions = platform.settled_version_count() - versions_before
            result.calls, result.queue_waits = platform.calls(), platform.queue_waits()
        return result

    def _print_runs(self, route: Cli | Dag, names: Iterable[str], run: Callable[[str], Result]) -> None:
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

    def _goal(self, name: str, figure: float, bound: float, unit: str, least: bool = False) -> None:
        met = figure >= bound if least else figure <= bound
        self.goals.append(
            (
                name,
                f"{figure:{',.0f' if figure >= 100 else '.3g'}} {unit}".strip(),
                f"{'at least' if least else 'at most'} {bound:g}",
                "yes" if met else "**no**",
            )
        )


def _floor(result: Result) -> float:
    return USUAL.floor_seconds(result.report.counts["created"] + result.report.counts["updated"])


def print_table(header: list[str], rows: Iterable[Iterable[str]], text_columns: int = 1) -> None:
    print(f"\n| {' | '.join(header)} |\n|{'---|' * text_columns}{'--:|' * (len(header) - text_columns)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
