"""The forms in which a report is saved."""

from collections.abc import Iterable
from pathlib import Path

from osdu_ingest.locations import write_atomically
from osdu_ingest.report.model import Report
from osdu_ingest.report.table import csv_lines
from osdu_ingest.report.text import render_text

_FORM_BY_SUFFIX = {".html": "html", ".htm": "html", ".csv": "csv", ".txt": "text"}


def render(report: Report, form: str) -> bytes:
    """`form` is text, html, csv or json."""
    return b"".join(render_in_pieces(report, form))


def render_in_pieces(report: Report, form: str) -> Iterable[bytes]:
    if form == "html":
        from osdu_ingest.report.page import html_pieces  # Jinja is slow to import

        return map(str.encode, html_pieces(report))
    if form == "text":
        return [f"{render_text(report, timing_in_full=True)}\n".encode()]
    return map(str.encode, csv_lines(report)) if form == "csv" else report.json_pieces()


def write_report(report: Report, path: Path, form: str | None = None) -> None:
    """Without a form, the file's suffix decides, and JSON is the default."""
    with write_atomically(path) as file:
        file.writelines(render_in_pieces(report, form or _FORM_BY_SUFFIX.get(path.suffix.lower(), "json")))
