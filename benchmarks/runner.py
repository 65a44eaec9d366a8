"""Runs workloads against the sandbox for the benchmark's sections."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from benchmarks.goals import Goals
from benchmarks.platforms import LATENCY
from benchmarks.routes import Cli, Dag, Result
from benchmarks.stand_in import stand_in
from benchmarks.workloads import Generator, Workload

MAIN, AGAIN, SMALL = "42,917 LogCurveType records", "The same again", "800 of them"
PRODUCTS, VALUES, ONE = "1,000 work products", "Reference values", "One record"


class Runner:
    """Holds what the sections share. A named workload is generated once, and loaded by the command line once."""

    def __init__(self, scratch: Path, data: Path, seed: int) -> None:
        self.scratch, self.schemas, self.seed = scratch, data / "osdu-schemas", seed
        self.generator = generator = Generator(scratch, data, seed)
        self.cli, self.goals = Cli(scratch), Goals()
        self.targets = {
            MAIN: generator.log_curve_types,
            AGAIN: generator.again,
            SMALL: partial(generator.log_curve_types, 800),
            PRODUCTS: generator.work_products,
            VALUES: generator.reference_values,
        }
        self.shapes = {
            ONE: partial(generator.log_curve_types, 1),
            "200 records of 200 KB": generator.large_records,
            "400 kinds": generator.many_kinds,
            "A chain 5,000 deep": generator.deep_chain,
            "Every record invalid": generator.all_invalid,
            "1% changed": partial(generator.again, 0.01),
            "100,000 outside references": partial(generator.log_curve_types, outside=100_000),
        }
        self.workload: Callable[[str], Workload] = cache(lambda name: (self.targets | self.shapes)[name]())
        self.by_cli: Callable[[str], Result] = cache(lambda name: self.load(self.cli, self.workload(name)))

    def load(self, route: Cli | Dag, workload: Workload, schemas: Path | None = None, **settings: Any) -> Result:
        """Load into a new sandbox, at the usual latency unless `settings` give another. The load must finish."""
        result = self.attempt(route, workload, schemas or self.schemas, {"latency": LATENCY} | settings)
        assert not result.report.counts["pending"], result.report.outage
        return result

    def attempt(
        self, route: Cli | Dag, workload: Workload, schemas: Path, settings: dict[str, Any], options: Sequence[str] = ()
    ) -> Result:
        """Load into a new sandbox with these settings. The load may give up."""
        with stand_in(schemas, route.port) as platform:
            platform.hold(workload.outside)
            if workload.loaded_before:
                self.cli.run(Workload(workload.loaded_before), platform)
            versions_before = platform.settled_version_count()
            platform.start_measuring(**settings)
            result = route.run(workload, platform, *options)
            result.new_versions = platform.settled_version_count() - versions_before
            result.calls, result.queue_waits = platform.calls(), platform.queue_waits()
        return result
