"""Keeps a DAG run's report, and the manifests that go with it, in one folder."""

from collections.abc import Iterable
from pathlib import Path

from osdu_ingest.common.locations import entries_of
from osdu_ingest.report.build import build_report
from osdu_ingest.report.files import write_report
from osdu_ingest.report.manifests import write_rejected, write_resolved
from osdu_ingest.report.model import Report, Route
from osdu_ingest.state.load import Load, Outcome
from osdu_ingest.state.run_folders import PAGE, REJECTED, REPORT, REPORT_FILES, RESOLVED
from osdu_ingest.state.work_folder import WorkFolder


def publish(work: WorkFolder, load: Load, folder: Path, with_resolved: bool, route: Route) -> Report:
    report = publish_pages(load, folder, route)
    any_to_correct = not load.replaced.issuperset(load.having(Outcome.REJECTED))
    manifests = {REJECTED: (write_rejected, any_to_correct), RESOLVED: (write_resolved, with_resolved)}
    for name, (write, wanted) in manifests.items():
        if wanted:
            write(work, load, folder / name)
    withdraw(folder, [name for name, (_, wanted) in manifests.items() if not wanted])
    return report


def publish_pages(load: Load, folder: Path, route: Route = "dag") -> Report:
    report = build_report(load)
    report.route = route
    write_report(report, folder / REPORT)
    write_report(report, folder / PAGE)
    return report


def withdraw(folder: Path, names: Iterable[str] = REPORT_FILES) -> None:
    """Remove what an earlier attempt of the run left, which would pass for this one's."""
    for name in {path.name for path in entries_of(folder)}.intersection(names):
        (folder / name).unlink()
