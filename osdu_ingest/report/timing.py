"""Where a load's time went."""

import heapq
from collections import Counter
from collections.abc import Sequence

from osdu_ingest.report.model import Request, ServiceTiming, StageTiming, StepTiming, Timing
from osdu_ingest.report.verdict import judge
from osdu_ingest.state.meter import Call, StageMeasures, is_write

_SLOWEST_SHOWN = 10


def summarise_timing(stages: Sequence[StageMeasures], stopped: bool) -> Timing:
    origin = min((stage.started for stage in stages), default=0)
    total = sum(stage.seconds for stage in stages)
    calls = [call for stage in stages for call in stage.calls]
    retries: Counter[str] = sum((Counter(stage.retries) for stage in stages), Counter())
    by_service: dict[str, list[Call]] = {}
    for call in calls:
        by_service.setdefault(call.service, []).append(call)
    writes = [call for call in calls if is_write(call.service, call.operation)]

    def step(name: str, seconds: float) -> StepTiming:
        return StepTiming(name=name, seconds=round(seconds, 3), share=round(seconds / total, 3))

    def request(call: Call) -> Request:
        return Request(
            service=call.service,
            operation=call.operation,
            start=round(call.started - origin, 3),
            seconds=round(call.seconds, 3),
            status=call.status,
            records=call.records,
        )

    return Timing(
        seconds=round(total, 3),
        stages=[
            StageTiming(
                **step(stage.name, stage.seconds).model_dump(),
                start=round(stage.started - origin, 3),
                cpu_seconds=round(stage.cpu_seconds, 3),
                steps=[step(name, seconds) for name, seconds in stage.steps.items()],
            )
            for stage in stages
        ],
        services={name: _service_timing(its_calls, retries[name]) for name, its_calls in by_service.items()},
        writes=[request(call) for call in sorted(writes, key=lambda call: call.started)],
        slowest=[request(call) for call in heapq.nlargest(_SLOWEST_SHOWN, calls, key=lambda call: call.seconds)],
        verdict=judge(stages, writes, stopped),
    )


def _service_timing(calls: list[Call], retries: int) -> ServiceTiming:
    latencies = sorted(call.seconds for call in calls)

    def percentile(percent: int) -> float:
        return round(latencies[-(-len(latencies) * percent // 100) - 1], 3)

    return ServiceTiming(
        calls=len(calls),
        retries=retries,
        throttled=sum(call.status == 429 for call in calls),
        operations=Counter(call.operation for call in calls),
        p50_seconds=percentile(50),
        p95_seconds=percentile(95),
        p99_seconds=percentile(99),
    )
