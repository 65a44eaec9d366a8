"""The report as a summary for a terminal or a log. Its first screen says what matters."""

from collections.abc import Iterator, Sequence

from click import style, unstyle
from rich.filesize import decimal

from osdu_ingest.common.phrases import counted, printable
from osdu_ingest.report.model import Cause, Change, RejectedFile, Report, Timing, WarningCause
from osdu_ingest.report.sentences import REINDEX, files_line, headline, reupload_remedy, status, uploads_title

_CAUSES_LISTED = 15
_CAUSES_EXPLAINED = 6
_WARNINGS_LISTED = 5
_ITEMS_LISTED = 10
_WRITING = ("load", "undo")
_COLOURS = ("green", "yellow", "red", "red")  # by exit code


def render_text(report: Report, colour: bool = False, timing_in_full: bool = False) -> str:
    sections = [
        [style(headline(report), fg=_COLOURS[report.exit_code], bold=True), *_unfinished(report)],
        [files_line(report)] if report.uploads else [],
        _section("Why records were rejected", [printable(cause.title) for cause in report.causes], _CAUSES_LISTED),
        _section("Rejected files", [_rejected_file(file) for file in report.rejected_files]),
        *(list(_explanation(cause)) for cause in report.causes[:_CAUSES_EXPLAINED]),
        _unindexed(report.ids.get("unindexed", [])),
        _damaged(report),
        _section("Warnings", [_warning(warning) for warning in report.warnings], _WARNINGS_LISTED),
        _uploaded(report),
        _section("Would be pruned" if report.dry_run else "Pruned", list(map(printable, report.pruned))),
        _section("Withdrawn from the sources, but still on the platform", _withdrawn(report)),
        _section(
            f"{'Restoring' if report.undoes else 'Updates'} {'changed' if report.mode in _WRITING else 'would change'}",
            list(map(_change, report.changes)),
        ),
        _section(
            "Left alone, because others have changed them since",
            list(map(printable, report.ids.get("superseded", ()))),
            3,
        ),
        _section(
            "Overridden by another copy", [printable(f"{copy.source} by {copy.winner}") for copy in report.overridden]
        ),
        _section("Ignored", [printable(f"{file.source} ({file.reason})") for file in report.ignored_files], 3),
        [
            *([_in_history(report)] if report.run else []),
            *_timing(report.timing, timing_in_full),
        ],
    ]
    text = "\n\n".join("\n".join(lines) for lines in sections if lines)
    return text if colour else unstyle(text)


def _in_history(report: Report) -> str:
    wrote = report.pruned or any(map(report.counts.get, ("created", "updated", "deleted", "restored", "pending")))
    return f"This run is {report.run} in the history." + f" To take it back: osdu-ingest undo {report.run}" * bool(
        wrote
    )


def _uploaded(report: Report) -> list[str]:
    files = report.uploads.files if report.uploads else []
    lines = [printable(f"{file.path} ({decimal(file.size)}) for {file.id}") for file in files]
    return _section(uploads_title(report), lines, _ITEMS_LISTED if report.dry_run else 3)


def _damaged(report: Report) -> list[str]:
    faults = report.uploads.damaged if report.uploads else {}
    lines = _section("What the downloads showed", [printable(f"{each}: {fault}") for each, fault in faults.items()])
    return [*lines, f"  Fix   {remedy}"] if (remedy := reupload_remedy(report)) else lines


def _withdrawn(report: Report) -> list[str]:
    return [printable(f"{each}: {report.kept[each]}" if each in report.kept else each) for each in report.withdrawn]


def _change(change: Change) -> str:
    removed = {value.path for value in change.values if value.new is None}
    paths = [f"{path} (removed)" if path in removed else path for path in change.paths]
    return printable(f"{change.id}: {', '.join(paths)}" + f" and {change.more:,} more" * bool(change.more))


def _rejected_file(file: RejectedFile) -> str:
    finding = file.findings[0]
    return printable(f"{file.source}: {finding.message} {finding.hint or ''}".rstrip())


def _unindexed(ids: Sequence[str]) -> list[str]:
    return [*_section("Absent or stale in Search", list(map(printable, ids))), f"  Fix   {REINDEX}"] if ids else []


def _unfinished(report: Report) -> Iterator[str]:
    if report.outage:
        yield printable(report.outage)
    if report.not_pruned:
        yield printable(f"Nothing was pruned. {report.not_pruned}")
    if report.status == "unfinished":
        yield ". ".join(status(report))


def _section(title: str, lines: Sequence[str], most: int = _ITEMS_LISTED) -> list[str]:
    more = [f"and {len(lines) - most:,} more, in the full report"] if len(lines) > most else []
    return [style(title, bold=True), *(f"  {line}" for line in [*lines[:most], *more])] if lines else []


def _explanation(cause: Cause) -> Iterator[str]:
    through = f" ({cause.dependants:,} of them through another record)" if cause.dependants else ""
    yield f"{style(printable(cause.title), bold=True)}{through} [{cause.code}]"
    for example in cause.examples[:1]:
        yield printable(f"  In    {example.source}")
        yield printable(f"  At    {example.finding.path or '/'}" + (f" of {example.id}" if example.id else ""))
        yield printable(f"  Why   {example.finding.message}")
        if example.finding.hint:
            yield printable(f"  Hint  {example.finding.hint}")
    yield f"  Fix   {cause.remedy}"


def _warning(warning: WarningCause) -> str:
    lines = [f"{warning.title} [{warning.code}]"]
    for example in warning.examples[:1]:
        lines.append(f"  In    {example.source}" + (f", at {example.finding.path}" if example.finding.path else ""))
        lines.append(f"  Why   {example.finding.message}")
        lines.append(f"  Hint  {example.finding.hint}" if example.finding.hint else f"  Fix   {warning.remedy}")
    return "\n  ".join(map(printable, lines))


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
