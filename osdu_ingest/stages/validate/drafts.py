"""Parses one record and applies what the user asked for: placeholders, stamps and a move of partition."""

import re
from dataclasses import dataclass
from typing import Any

from osdu_ingest.common.json_text import BACKSLASH, decode_exactly, encode, excerpt
from osdu_ingest.inputs.found_records import RecordText, RowRecord
from osdu_ingest.inputs.placeholders import Placeholders, may_hold_placeholders
from osdu_ingest.records.files import Upload
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.records.ids import ID, is_typed_id
from osdu_ingest.records.limits import MAX_DEPTH, MAX_RECORD_BYTES
from osdu_ingest.records.references import REFERRING_BLOCKS, Record, parents, replace_strings
from osdu_ingest.settings import LoadOptions
from osdu_ingest.stages.validate.coordinates import WGS84_KEY, coordinate_warnings

_LEADING_ID = re.compile(rb'"id"\s*:\s*"([\w.:%-]{1,512})"')
_WGS84_KEY = WGS84_KEY.encode()
_COLON_LEFT_OUT = Finding(
    Code.ID_ENDS_IN_COLON, "/id", "The id ends in a colon. It is read without it, so that references find the record."
)


@dataclass(slots=True)
class Draft:
    """A record between reading and validation."""

    section: str
    position: int
    record: Record
    text: bytes
    findings: list[Finding]
    checkable: bool = True  # False where a finding already says all that can be said
    surrogate_key: str | None = None
    warnings: tuple[Finding, ...] = ()
    stamp_marks: int = 0
    upload: Upload | None = None
    from_cells: bool = False  # made from a table's row, in which anything like a placeholder is plain text

    def rewrite(self, record: Record) -> None:
        self.record, self.text = record, encode(record)


class Drafter:
    """Turns each record's text into a draft."""

    def __init__(self, options: LoadOptions, partition: str) -> None:
        self.placeholders = Placeholders(partition, options.variables)
        self._overwrite = options.overwrite
        self._partition = partition
        self._old_prefixes = tuple(f"{old}:" for old in options.from_partition)
        self._stamps = [
            stamp._replace(values=list(map(self.placeholders.fill_name, stamp.values))) for stamp in options.stamps
        ]

    def draft(self, found: RecordText | RowRecord) -> Draft:
        """Raises ValueError or RecursionError for a fault that rejects the whole file."""
        if isinstance(found, RowRecord):
            return self._of_row(found)
        if len(found.text) > MAX_RECORD_BYTES:
            return _too_large(found, len(found.text))
        text = bytes(found.text)
        if BACKSLASH in text and b"\\u007" in text:
            _, text = decode_exactly(text)  # a brace may be written as \u007b
        record, text = decode_exactly(self.placeholders.fill_json(text))
        draft = Draft(found.section, found.position, record, text, [])
        if type(record) is not dict:
            draft.record = {}
            return _close(
                draft, Code.INVALID_RECORD, f"A record is a JSON object, not {excerpt(record)}.", "not an object"
            )
        if text.count(b"{") + text.count(b"[") > MAX_DEPTH and _is_too_deep(record):
            return _close(draft, Code.LIMIT_EXCEEDED, f"The record nests more than {MAX_DEPTH} levels deep.", "nesting")
        self._prepare(draft)
        if found.stray:
            section = re.sub(r"/\d+(?=/|$)", "", found.section.rpartition("#")[2])
            return _close(draft, Code.UNKNOWN_SECTION, f"{section or '/'} is not a section of a manifest.", section)
        return draft

    def _of_row(self, found: RowRecord) -> Draft:
        section, position, record, text, findings, checkable = found
        if len(text) > MAX_RECORD_BYTES:
            return _too_large(found, len(text))
        draft = Draft(section, position, record, text, findings, checkable, from_cells=True)
        self._prepare(draft)
        return draft

    def _prepare(self, draft: Draft) -> None:
        record, text = draft.record, draft.text
        if b":null" in text:
            record = _without_nulls_outside_content(record)
        if not draft.from_cells and may_hold_placeholders(text):
            record = self.placeholders.fill_names(record)
        if type(record_id := record.get("id")) is str and record_id[-1:] == ":" and ID.fullmatch(record_id.rstrip(":")):
            record = record | {"id": record_id.rstrip(":")}
            draft.warnings += (_COLON_LEFT_OUT,)
        if self._old_prefixes:
            record = self._moved(record)
        for stamp in self._stamps:
            draft.stamp_marks |= stamp.apply(record, self._overwrite)
        if self._stamps or record is not draft.record:
            draft.rewrite(record)
        if _WGS84_KEY in text:
            draft.warnings += tuple(coordinate_warnings(record))

    def _moved(self, record: Record) -> Record:
        own_id, its_parents = record.get("id"), set(map(str, parents(record)))

        def move(value: str) -> str:
            if value.startswith(self._old_prefixes) and (value == own_id or value in its_parents or is_typed_id(value)):
                return f"{self._partition}:{value.partition(':')[2]}"
            return value

        return record | {key: replace_strings(record[key], move) for key in ("id", *REFERRING_BLOCKS) if key in record}


def _without_nulls_outside_content(record: Record) -> Record:
    """The Workflow service drops these too. Inside `data` and `meta`, the schema decides."""
    return {
        key: {name: item for name, item in value.items() if item is not None}
        if type(value) is dict and key != "data"
        else value
        for key, value in record.items()
        if value is not None
    }


def _close(draft: Draft, code: Code, message: str, subject: str) -> Draft:
    draft.findings.append(Finding(code, "", message, subject))
    draft.checkable = False
    return draft


def _too_large(found: RecordText | RowRecord, size: int) -> Draft:
    # It is never parsed, so its id is known only where it leads the record, as it nearly always does.
    named = _LEADING_ID.search(bytes(memoryview(found.text)[:2048]).partition(b'"data"')[0])
    draft = Draft(found.section, found.position, {"id": named[1].decode()} if named else {}, b"", [])
    message = f"The record has {size:,} bytes; the limit is {MAX_RECORD_BYTES:,}."
    return _close(draft, Code.LIMIT_EXCEEDED, message, "record size")


def _is_too_deep(record: Record) -> bool:
    level: list[Any] = [record]
    for _ in range(MAX_DEPTH):
        level = [
            member
            for container in level
            for member in (container.values() if type(container) is dict else container)
            if type(member) is dict or type(member) is list
        ]
        if not level:
            return False
    return True
