"""The report's long lists, packed for the page's script, which shows a few rows at a time.

A text is a position in `texts`, or such a position and the rest of the text. Rows are arrays.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from rich.filesize import decimal

from osdu_ingest.common.json_text import encode
from osdu_ingest.common.phrases import printable
from osdu_ingest.records.findings import ADVICE, Finding
from osdu_ingest.report.model import Cause, Example, RejectedRecord, Report, WarningCause

# They share one text box, which takes seconds to open with 100,000 lines.
_IDS_IN_A_BOX = 2_000
_ROWS_PER_PIECE = 1_000
# Past this many, findings' texts mostly differ from record to record, and listing them would only cost memory.
_TEXTS_LISTED = 50_000

_Row = tuple[object, ...]


def pack_lists(report: Report) -> Iterator[str]:
    """JSON without a `<`, so that nothing in it can end its script element."""
    pack = _Packer()
    uploaded, damaged = (report.uploads.files, report.uploads.damaged) if report.uploads else ([], {})
    lists = {
        "causes": map(pack.cause, report.causes),
        "warnings": map(pack.warning, report.warnings),
        "rejected": map(pack.rejected, report.rejected),
        "ids": {outcome: map(pack.id, ids) for outcome, ids in report.ids.items()},
        "tables": {
            "rejected-files": (
                (pack.source(file.source), pack.text(finding.message), pack.remedy(finding))
                for file in report.rejected_files
                for finding in file.findings
            ),
            "ignored-files": ((pack.source(file.source), pack.text(file.reason)) for file in report.ignored_files),
            "changes": (
                (pack.id(change.id), pack.text(", ".join(change.paths)), pack.source(change.source))
                for change in report.changes
            ),
            "damaged": ((pack.id(each), pack.text(fault)) for each, fault in damaged.items()),
            "uploads": ((pack.id(file.id), pack.source(file.path), pack.text(decimal(file.size))) for file in uploaded),
            "pruned": ((pack.id(each),) for each in report.pruned),
            "withdrawn": ((pack.id(each), pack.text(report.kept.get(each))) for each in report.withdrawn),
            "overridden": (
                (pack.id(copy.id), pack.source(copy.source), pack.source(copy.winner)) for copy in report.overridden
            ),
            "derived-ids": (
                (pack.text(derived.surrogate_key), pack.id(derived.id), pack.source(derived.source))
                for derived in report.derived_ids
            ),
        },
        "texts": pack.texts(),  # last, when the rows have named them all
    }
    return (piece.decode().replace("<", "\\u003c") for piece in _compact_pieces(lists))


def _compact_pieces(value: dict[str, Any] | Iterator[object]) -> Iterator[bytes]:
    if isinstance(value, dict):
        yield b"{"
        for number, (key, member) in enumerate(value.items()):
            yield b"," * bool(number) + encode(key) + b":"
            yield from _compact_pieces(member)
        yield b"}"
    else:
        yield b"["
        for number, rows in enumerate(iter(lambda: list(islice(value, _ROWS_PER_PIECE)), [])):
            yield b"," * bool(number) + encode(rows)[1:-1]
        yield b"]"


class _Packer:
    def __init__(self) -> None:
        self.positions: dict[str, int] = {}

    def text(self, text: str | None) -> int:
        return self.positions.setdefault(text or "", len(self.positions))

    def texts(self) -> Iterator[str]:
        yield from map(printable, self.positions)

    def id(self, record_id: str | None) -> _Row:
        return self._split_after(":", record_id or "")

    def source(self, source: str) -> _Row:
        return self._split_after("/", source)

    def remedy(self, finding: Finding) -> int:
        return self.text(finding.hint or ADVICE[finding.code].remedy)

    def cause(self, cause: Cause) -> _Row:
        return self._group(cause, cause.dependants, cause.missing_ids)

    def warning(self, warning: WarningCause) -> _Row:
        return self._group(warning, 0, warning.ids)

    def rejected(self, record: RejectedRecord) -> _Row:
        return (
            self.id(record.id),
            self.source(record.source),
            [self._finding(finding) for finding in record.findings],
            self.text(record.kind),
            self.text(record.surrogate_key),
            record.causes,
        )

    def _group(self, cause: Cause | WarningCause, dependants: int, ids: list[str]) -> _Row:
        return (
            self.text(cause.title),
            cause.code,
            cause.records,
            dependants,
            self.text(cause.remedy),
            [self._example(example) for example in cause.examples],
            [self.id(each) for each in ids[:_IDS_IN_A_BOX]],
            len(ids),
        )

    def _example(self, example: Example) -> _Row:
        return self.id(example.id), self.source(example.source), self._finding(example.finding)

    def _finding(self, finding: Finding) -> _Row:
        return self.text(finding.code), *map(self._finding_text, (finding.path, finding.message, finding.hint))

    def _finding_text(self, text: str | None) -> int | _Row:
        if text and len(self.positions) > _TEXTS_LISTED and text not in self.positions:
            return self.text(""), printable(text)
        return self.text(text)

    def _split_after(self, separator: str, text: str) -> _Row:
        end = text.rfind(separator) + 1
        return self.text(text[:end]), printable(text[end:])
