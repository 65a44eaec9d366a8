"""The product beside the plain ways of doing the same work."""

from pathlib import Path

from benchmarks.baseline import Baseline, cached_validation_seconds, records_of
from benchmarks.chart import write_chart
from benchmarks.markdown import print_table
from benchmarks.platforms import LATENCY
from benchmarks.runner import MAIN, VALUES, Runner
from benchmarks.stand_in import stand_in
from osdu_ingest.schemas.folder import SchemaFolder
from osdu_ingest.state.meter import Step


def validation(runner: Runner) -> None:
    rows = []
    for name, faster in (MAIN, 15), (VALUES, 2):
        workload = runner.workload(name)
        peer = cached_validation_seconds(records_of(workload), SchemaFolder(runner.schemas).fetch)
        ours = sorted((runner.cli.validate(workload, runner.schemas) for _ in range(3)), key=lambda r: r.seconds)[1]
        checking = ours.step_seconds(Step.VALIDATE) + ours.step_seconds(Step.WAIT_FOR_SCHEMA)
        rows.append([name, *(f"{s:.2f} s" for s in (peer, checking, ours.stage_seconds("validate"), ours.seconds))])
        runner.goals.at_least(
            f"{name}, checking against schemas", peer / checking, faster, "x cached jsonschema's speed"
        )
        if name == MAIN:
            runner.goals.at_least(
                f"{name}, whole `validate` command", peer / ours.seconds, 6, "x cached jsonschema's speed"
            )
    print_table(["Validation", "Cached jsonschema", "Checking against schemas", "With reading", "Whole command"], rows)


def baseline(runner: Runner, chart: Path | None) -> None:
    workload, ours = runner.workload(MAIN), runner.by_cli(MAIN)
    with stand_in(runner.schemas) as platform:
        platform.hold(workload.outside)
        platform.start_measuring(latency=LATENCY)
        steps = list(Baseline(platform.environment()).steps(workload))
    bars = []
    for stage in dict.fromkeys(step.stage for step in steps):
        bars += [(stage, step.name, step.seconds, step.sampled) for step in steps if step.stage == stage]
        bars.append((stage, "osdu-ingest", ours.stage_seconds(stage), ""))
    print_table(["Stage", "Method", "Time", "Sample"], ([s, m, f"{t:,.1f} s", n] for s, m, t, n in bars), 2)
    if chart:
        write_chart(chart, [bar[:3] for bar in bars])
