"""The report as a summary for a terminal or a log. Its first screen says what matters."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from click import style, unstyle
from rich.filesize import decimal

from osdu_ingest.common.phrases import counted, joined, printable
from osdu_ingest.records.findings import ADVICE
from osdu_ingest.report import edits, guidance, sentences
from osdu_ingest.report.model import Cause, RejectedFile, Report, Timing, WarningCause
from osdu_ingest.state.load import Outcome

Item = TypeVar("Item")

_CAUSES_LISTED = 15
_CAUSES_EXPLAINED = 6
_WARNINGS_LISTED = 5
_ITEMS_LISTED = 10
_FEW = 3
_IN_FULL = "in the HTML or JSON report"
_COLOURS = ("green", "yellow", "red", "red")  # by exit code


def render_text(report: Report, colour: bool = False, timing_in_full: bool = False) -> str:
    sections = [
        [style(sentences.headline(report), fg=_COLOURS[report.exit_code], bold=True), *_obstacles(report)],
        [sentences.files_line(report)],
        _section(sentences.causes_title(report), report.causes, lambda cause: [cause.title], _CAUSES_LISTED),
        _section("Rejected files", report.rejected_files, _rejected_file),
        *(list(_explanation(cause)) for cause in report.causes[:_CAUSES_EXPLAINED]),
        _unexplained(report.causes[_CAUSES_EXPLAINED:]),
        _section("Not on the platform", report.ids.get(Outcome.MISSING, [])),
        _unindexed(report.ids.get(Outcome.UNINDEXED, [])),
        _damaged(report),
        _section("Warnings", report.warnings, _warning, _WARNINGS_LISTED),
        _uploaded(report),
        _section("Would be pruned" if report.dry_run else "Pruned", report.pruned),
        _section(
            "Withdrawn from the sources, but not deleted from the platform",
            report.withdrawn,
            lambda each: [f"{each}: {report.kept[each]}" if each in report.kept else each],
        ),
        _changes(report),
        _section("Left alone because of a later change", report.ids.get(Outcome.SUPERSEDED, []), most=_FEW),
        _section("Overridden by another copy", report.overridden, lambda copy: [f"{copy.source} by {copy.winner}"]),
        _section("Ignored", report.ignored_files, lambda file: [f"{file.source} ({file.reason})"], _FEW),
        [*_about_the_run(report), *_timing(report.timing, timing_in_full)],
    ]
    text = "\n\n".join(filter(None, ("\n".join(filter(None, lines)) for lines in sections)))
    return text if colour else unstyle(text)


def _section(
    title: str,
    items: Sequence[Item],
    lines_of: Callable[[Item], Iterable[str]] = lambda item: [str(item)],
    most: int = _ITEMS_LISTED,
) -> list[str]:
    lines = [printable(line) for item in items[:most] for line in lines_of(item)]
    if len(items) > most:
        lines.append(f"and {len(items) - most:,} more, {_IN_FULL}")
    return [style(title, bold=True), *(f"  {line}" for line in lines)] if items else []


def _obstacles(report: Report) -> Iterator[str]:
    yield printable(report.outage or "")
    yield sentences.pruning_refusal(report)
    if report.status == "unfinished":
        yield ". ".join(sentences.status(report))


def _about_the_run(report: Report) -> Iterator[str]:
    if report.inputs:
        yield f"Input: {sentences.input_names(report)}"
    if not report.writes and (unchecked := guidance.unchecked(report)):
        yield f"Not checked: {unchecked}"
    yield guidance.place_in_history(report)


def _uploaded(report: Report) -> list[str]:
    return _section(
        sentences.uploads_title(report),
        report.uploads.files if report.uploads else [],
        lambda file: [f"{file.path} ({decimal(file.size)}) for {file.id}"],
        _ITEMS_LISTED if report.dry_run else _FEW,
    )


def _damaged(report: Report) -> list[str]:
    faults = list(report.uploads.damaged.items()) if report.uploads else []
    lines = _section("What the downloads showed", faults, lambda fault: [": ".join(fault)])
    return [*lines, f"  Fix   {remedy}"] if (remedy := sentences.reupload_remedy(report)) else lines


def _changes(report: Report) -> list[str]:
    lines = _section(
        edits.changes_title(report),
        edits.weightiest_first(report),
        lambda change: [change.id, *(f"  {line}" for line in edits.edit_lines(report, change))],
    )
    if len(report.changes) > _ITEMS_LISTED and (alert := edits.changes_alert(report)):
        lines.insert(1, f"  {alert}")
    return lines


def _rejected_file(file: RejectedFile) -> list[str]:
    return [f"{file.source}: {each.message} {each.hint or ADVICE[each.code].remedy}" for each in file.findings]


def _unindexed(ids: Sequence[str]) -> list[str]:
    return [*_section("Absent or outdated in Search", ids), f"  Fix   {sentences.REINDEX}"] if ids else []


def _explanation(cause: Cause) -> Iterator[str]:
    yield f"{style(printable(cause.full_title), bold=True)} [{cause.code}]"
    for example in cause.examples[:1]:
        yield printable(f"  In    {example.source}")
        if place := " of ".join(filter(None, [example.finding.path, example.id])):
            yield printable(f"  At    {place}")
        yield printable(f"  Why   {example.finding.message}")
        if example.finding.hint:
            yield printable(f"  Hint  {example.finding.hint}")
    for label, names in ("Files", list(cause.files)), ("Ids", cause.missing_ids):
        if len(names) > 1:  # the example names the only one
            yield printable(f"  {label:5} {joined(names, _FEW)}" + f", {_IN_FULL}" * (len(names) > _FEW))
    yield f"  Fix   {cause.remedy}"


def _unexplained(causes: Sequence[Cause]) -> list[str]:
    return [f"Examples and fixes for {counted(len(causes), 'more cause')} are {_IN_FULL}."] if causes else []


def _warning(warning: WarningCause) -> Iterator[str]:
    yield f"{warning.title} [{warning.code}]"
    for example in warning.examples[:1]:
        yield f"  In    {example.source}" + (f", at {example.finding.path}" if example.finding.path else "")
        yield f"  Why   {example.finding.message}"
        yield f"  Hint  {example.finding.hint}" if example.finding.hint else f"  Fix   {warning.remedy}"


def _timing(timing: Timing, in_full: bool) -> Iterator[str]:
    stages: dict[str, float] = {}
    for stage in timing.stages:
        stages[stage.name] = stages.get(stage.name, 0) + stage.seconds
    yield "Time: " + ", ".join(f"{name} {seconds:.1f} s" for name, seconds in stages.items()) + "."
    if in_full:
        for stage in timing.stages:
            yield from (f"  {stage.name}: {step.name} {step.seconds:.2f} s ({step.share:.0%})" for step in stage.steps)
        for name, service in timing.services.items():
            latency = f"p50 {service.p50_seconds} s, p95 {service.p95_seconds} s, p99 {service.p99_seconds} s"
            yield f"  {name}: {counted(service.calls, 'call')}, {service.retries:,} retried, {latency}"
    yield f"{timing.verdict.text} {timing.verdict.advice}"
