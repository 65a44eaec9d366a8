"""The forms in which a report is saved."""

from pathlib import Path

from osdu_ingest.locations import write_atomically
from osdu_ingest.report.model import Report
from osdu_ingest.report.table import render_csv
from osdu_ingest.report.text import render_text

_FORM_BY_SUFFIX = {".html": "html", ".htm": "html", ".csv": "csv", ".txt": "text"}


def render(report: Report, form: str) -> bytes:
    """`form` is text, html, csv or json."""
    if form == "html":
        from osdu_ingest.report.page import render_html  # Jinja is slow to import

        return render_html(report).encode()
    if form == "text":
        return f"{render_text(report, timing_in_full=True)}\n".encode()
    return render_csv(report).encode() if form == "csv" else report.to_json()


def write_report(report: Report, path: Path, form: str | None = None) -> None:
    """Without a form, the file's suffix decides, and JSON is the default."""
    content = render(report, form or _FORM_BY_SUFFIX.get(path.suffix.lower(), "json"))
    with write_atomically(path) as file:
        file.write(content)
