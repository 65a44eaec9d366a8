"""The report as one HTML file that needs nothing else."""

import base64
import hashlib
from collections.abc import Iterator
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from osdu_ingest.common.csv_text import BEFORE_FORMULA
from osdu_ingest.common.phrases import counted, printable
from osdu_ingest.report import edits, fates, guidance, sentences
from osdu_ingest.report.model import Report
from osdu_ingest.report.page_lists import pack_lists
from osdu_ingest.report.page_pacing import SLICES, step_lines
from osdu_ingest.report.page_timeline import PATH_WIDTH, lay_out
from osdu_ingest.report.table import HEADER

# They become one script, so each may use what an earlier one defines.
_SCRIPTS = ("page_elements.js", "page_search.js", "page_download.js", "page_records.js", "page_causes.js", "page.js")


def html_pieces(report: Report) -> Iterator[str]:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(
        counted=counted,
        printable=printable,
        grouped="{:,}".format,
        percent="{:.3%}".format,
        duration=sentences.duration,
        policy_hash=_policy_hash,
    )
    timeline = lay_out(report.timing)
    return environment.from_string(_read("page.html")).generate(
        report=report,
        sentences=sentences,
        meanings=fates.meanings(report),
        guidance=guidance,
        edits=edits,
        timeline=timeline,
        path_width=PATH_WIDTH,
        step_lines=step_lines(timeline),
        slices=SLICES,
        lists=pack_lists(report),
        style=_read("page.css"),
        script="\n".join(map(_read, _SCRIPTS)),
        before_formula=BEFORE_FORMULA.pattern,
        csv_header=HEADER,
    )


def _read(name: str) -> str:
    return files("osdu_ingest.report").joinpath(name).read_text(encoding="utf-8")


def _policy_hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
