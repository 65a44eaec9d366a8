"""The formats in which a report is saved."""

from collections.abc import Iterable
from pathlib import Path

from osdu_ingest.common.writing import write_atomically
from osdu_ingest.report.model import Report
from osdu_ingest.report.table import csv_lines
from osdu_ingest.report.text import render_text

_FORMAT_BY_SUFFIX = {".html": "html", ".htm": "html", ".csv": "csv", ".txt": "text"}


def render(report: Report, file_format: str) -> bytes:
    """`file_format` is text, html, csv or json."""
    return b"".join(render_in_pieces(report, file_format))


def render_in_pieces(report: Report, file_format: str) -> Iterable[bytes]:
    if file_format == "html":
        from osdu_ingest.report.page import html_pieces  # Jinja is slow to import

        return map(str.encode, html_pieces(report))
    if file_format == "text":
        return [f"{render_text(report, timing_in_full=True)}\n".encode()]
    return map(str.encode, csv_lines(report)) if file_format == "csv" else report.json_pieces()


def write_report(report: Report, path: Path, file_format: str | None = None) -> None:
    """Without a format, the file's suffix decides, and JSON is the default."""
    with write_atomically(path) as file:
        file.writelines(render_in_pieces(report, file_format or _FORMAT_BY_SUFFIX.get(path.suffix.lower(), "json")))
