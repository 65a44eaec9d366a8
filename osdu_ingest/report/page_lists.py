"""The report's long lists, packed for the page's script, which shows a few rows at a time.

A text is a position in `texts`, or such a position and the rest of the text. Rows are arrays.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from rich.filesize import decimal

from osdu_ingest.common.json_text import encode
from osdu_ingest.common.phrases import printable
from osdu_ingest.records.findings import ADVICE, Finding
from osdu_ingest.report.edits import Weight, edits_of, unlisted_changes
from osdu_ingest.report.model import Cause, Example, RejectedRecord, Report, WarningCause
from osdu_ingest.report.sentences import outcome_counts

_ROWS_PER_PIECE = 1_000
# Past this many, texts mostly differ from record to record, and listing them would only cost memory.
_TEXTS_LISTED = 50_000

_Row = tuple[object, ...]


def pack_lists(report: Report) -> Iterator[str]:
    """JSON without a `<`, so that nothing in it can end its script element."""
    pack = _Packer()
    lists = {
        "causes": _groups(pack, report.causes),
        "warnings": _groups(pack, report.warnings),
        "rejected": map(pack.rejected, report.rejected),
        "others": {
            outcome: ((pack.id(each), pack.source(source)) for each, source in report.ids_with_sources(outcome))
            for outcome in report.ids
        },
        "tables": _tables(pack, report),
        "texts": pack.texts(),  # last, when the rows have named them all
    }
    return (piece.decode().replace("<", "\\u003c") for piece in _compact_pieces(lists))


def _groups(pack: "_Packer", groups: Sequence[Cause] | Sequence[WarningCause]) -> dict[str, Any]:
    """The ids are apart from the rows, so that a million of them can be written a piece at a time."""
    ids = (group.missing_ids if isinstance(group, Cause) else group.ids for group in groups)
    return {
        "rows": map(pack.group, groups),
        "ids": {str(position): map(pack.id, its_ids) for position, its_ids in enumerate(ids) if its_ids},
    }


def _tables(pack: "_Packer", report: Report) -> dict[str, Iterator[_Row]]:
    uploaded, damaged = (report.uploads.files, report.uploads.damaged) if report.uploads else ([], {})
    return {
        "inputs": (
            (pack.source(each.name), pack.text(outcome_counts(each.counts)), pack.text(each.sha256))
            for each in report.inputs
        ),
        "rejected-files": (
            (
                pack.source(file.source),
                pack.text(finding.message),
                pack.text(finding.hint or ADVICE[finding.code].remedy),
            )
            for file in report.rejected_files
            for finding in file.findings
        ),
        "ignored-files": ((pack.source(file.source), pack.text(file.reason)) for file in report.ignored_files),
        "changes": _edits(pack, report),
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
    }


def _edits(pack: "_Packer", report: Report) -> Iterator[_Row]:
    """One pass for each weight puts them in order without holding them all."""
    for weight in Weight:
        for change in report.changes:
            rows = [
                (edit.verb_in(report), edit.field, edit.old, edit.new)
                for edit in edits_of(change)
                if edit.weight is weight
            ]
            if change.more and weight is Weight.OTHER:
                rows.append(("not listed", unlisted_changes(change), None, None))
            for verb, *texts in rows:
                yield pack.text(verb), pack.id(change.id), *map(pack.varied_text, texts), pack.source(change.source)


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

    def varied_text(self, text: str | None) -> int | _Row:
        if text and len(self.positions) > _TEXTS_LISTED and text not in self.positions:
            return self.text(""), printable(text)
        return self.text(text)

    def texts(self) -> Iterator[str]:
        yield from map(printable, self.positions)

    def id(self, record_id: str | None) -> _Row:
        return self._split_after(":", record_id or "")

    def source(self, source: str) -> _Row:
        return self._split_after("/", source)

    def rejected(self, record: RejectedRecord) -> _Row:
        return (
            self.id(record.id),
            self.source(record.source),
            [self._finding(finding) for finding in record.findings],
            self.text(record.kind),
            self.text(record.surrogate_key),
            record.causes,
        )

    def group(self, group: Cause | WarningCause) -> _Row:
        return (
            self.text(group.full_title if isinstance(group, Cause) else group.title),
            group.code,
            group.records,
            self.text(group.remedy),
            [self._example(example) for example in group.examples],
            [(self.source(name), records) for name, records in group.files.items()],
        )

    def _example(self, example: Example) -> _Row:
        return self.id(example.id), self.source(example.source), self._finding(example.finding)

    def _finding(self, finding: Finding) -> _Row:
        return self.text(finding.code), *map(self.varied_text, (finding.path, finding.message, finding.hint))

    def _split_after(self, separator: str, text: str) -> _Row:
        end = text.rfind(separator) + 1
        return self.text(text[:end]), printable(text[end:])
