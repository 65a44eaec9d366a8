"""Sends a report's figures to Airflow's metrics, which go to StatsD or OpenTelemetry."""

from collections import Counter
from datetime import timedelta

from airflow.providers.common.compat.sdk import Stats

from osdu_ingest.report.model import Report


def emit(report: Report, dag_id: str) -> None:
    if report.dry_run:
        return
    tags = {"dag_id": dag_id}
    counts = {f"records.{outcome}": count for outcome, count in report.counts.items()}
    counts |= {f"loads.{report.status}": 1, f"limited_by.{report.timing.verdict.limited_by}": 1}
    milliseconds: Counter[str] = Counter()
    for stage in report.timing.stages:  # mapped tasks give one each, which add up
        milliseconds[f"stage.{stage.name}"] += round(stage.seconds * 1000)
        milliseconds.update({f"step.{step.name}": round(step.seconds * 1000) for step in stage.steps})
    for name, service in report.timing.services.items():
        counts |= {f"{name}.{figure}": getattr(service, figure) for figure in ("calls", "retries", "throttled")}
        for percentile in ("p50", "p95", "p99"):
            Stats.gauge(_name(f"{name}.{percentile}_seconds"), getattr(service, f"{percentile}_seconds"), tags=tags)
    for name, count in counts.items():
        if count:
            Stats.incr(_name(name), count, tags=tags)
    for name, duration in milliseconds.items():
        Stats.timing(_name(name), timedelta(milliseconds=duration), tags=tags)


def _name(text: str) -> str:
    return "osdu_ingest." + text.lower().replace(" ", "_").replace("-", "_")
