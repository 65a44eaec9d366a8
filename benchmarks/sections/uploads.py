"""Loads that also upload their files, by the command line and by the landing DAG."""

from dataclasses import replace

from benchmarks.deliveries import Deliveries, Delivery
from benchmarks.markdown import print_table
from benchmarks.platforms import USUAL
from benchmarks.routes import Cli, Dag, Result, dag_route
from benchmarks.runner import AGAIN, Runner
from benchmarks.stand_in import StandIn, stand_in
from osdu_ingest.sandbox.settings import Settings

_UPLOAD_PLATFORM = replace(USUAL, latency=0.25)


def uploads(runner: Runner, scale: float) -> None:
    _uploads_by(runner, runner.cli, scale)


def uploads_dag(runner: Runner, scale: float) -> None:
    with dag_route(runner.scratch) as route:
        _uploads_by(runner, route, scale)


def _uploads_by(runner: Runner, route: Cli | Dag, scale: float) -> None:
    deliveries = Deliveries(runner.scratch, runner.seed, scale)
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

    with deliveries.like_tno() as delivery, stand_in(runner.schemas, route.port) as platform:
        name = f"{delivery.files:,} work products with a file each"
        first, again = load(name, delivery, platform, "created"), load(AGAIN, delivery, platform, "unchanged")
    floor = _UPLOAD_PLATFORM.floor_seconds(delivery.records, delivery.files)
    runner.goals.at_most(f"{route.name}, {name} (floor {floor:.1f} s)", first.seconds / floor, 1.3, "x floor")
    runner.goals.at_most(f"{route.name}, those again", again.seconds / floor, 0.3, "x that floor")
    changing = sum(again.calls[each] for each in ("location", "upload", "register", "storage.write"))
    runner.goals.at_most(f"{route.name}, those again, uploads and writes", changing, 0, "")

    with deliveries.one_large_file() as delivery, stand_in(runner.schemas, route.port) as platform:
        name = f"one {delivery.size / 1e9:g} GB file"
        large = load(name.replace("one", "One"), delivery, platform, "created")
    runner.goals.at_most(f"{route.name}, {name}, peak memory", large.megabytes, 300, "MB")
    # Only blocks that travel side by side can beat the time that the model gives one connection.
    alone = Settings(latency=_UPLOAD_PLATFORM.latency).modelled_seconds("upload", delivery.size)
    runner.goals.at_least(f"{route.name}, {name}", alone / large.seconds, 2, "x one connection's speed")
    header = [route.name, "Stages", "Time", "CPU", "Sent", "Uploads", "Registrations", "Writes", "429s", "Memory"]
    print_table(header, rows, 2)
