"""Parses one record and applies what the user asked for: placeholders, stamps and a move of partition."""

import re
from dataclasses import dataclass
from typing import Any

from osdu_ingest.findings import Code, Finding
from osdu_ingest.ids import is_typed_id
from osdu_ingest.jsontext import decode_exactly, encode, excerpt
from osdu_ingest.limits import MAX_DEPTH, MAX_RECORD_BYTES
from osdu_ingest.reading.documents import Slot
from osdu_ingest.reading.placeholders import Placeholders
from osdu_ingest.references import REFERRING_BLOCKS, Record, replace_strings
from osdu_ingest.settings import LoadOptions

_LEADING_ID = re.compile(rb'"id"\s*:\s*"([\w.:%-]{1,512})"')


@dataclass(slots=True)
class Draft:
    """A record between reading and validation."""

    section: str
    position: int
    record: Record
    text: bytes
    findings: list[Finding]
    examinable: bool = True  # False where a finding already says all that can be said
    surrogate_key: str | None = None

    def rewrite(self, record: Record) -> None:
        self.record, self.text = record, encode(record)


class Drafter:
    def __init__(self, options: LoadOptions, partition: str) -> None:
        self._placeholders = Placeholders(partition, options.variables)
        self._overwrite = options.overwrite
        self._partition = partition
        self._old_prefix = f"{options.from_partition}:" if options.from_partition else None
        stamps = [
            ("acl", "owners", options.owners),
            ("acl", "viewers", options.viewers),
            ("legal", "legaltags", options.legal_tags),
            ("legal", "otherRelevantDataCountries", options.countries),
        ]
        self._stamps = [stamp for stamp in stamps if stamp[2]]

    def draft(self, slot: Slot) -> Draft:
        """Raises ValueError or RecursionError for a fault that condemns the whole file."""
        if len(slot.text) > MAX_RECORD_BYTES:
            return _too_large(slot, len(slot.text))
        text = bytes(slot.text)
        if b"\\u00" in text:
            _, text = decode_exactly(text)  # PowerShell and Go write <namespace> as \u003cnamespace\u003e
        record, text = decode_exactly(self._placeholders.fill(text))
        draft = Draft(slot.section, slot.position, record, text, [])
        if type(record) is not dict:
            draft.record = {}
            return _close(
                draft, Code.INVALID_RECORD, f"A record is a JSON object, not {excerpt(record)}.", "not an object"
            )
        if text.count(b"{") + text.count(b"[") > MAX_DEPTH and _is_too_deep(record):
            return _close(draft, Code.LIMIT_EXCEEDED, f"The record nests more than {MAX_DEPTH} levels deep.", "nesting")
        if self._stamps or self._old_prefix:
            draft.rewrite(self._moved(self._stamped(record)))
        if slot.stray:
            section = re.sub(r"/\d+(?=/|$)", "", slot.section.rpartition("#")[2])
            return _close(draft, Code.UNKNOWN_SECTION, f"{section or '/'} is no section of a manifest.", section)
        return draft

    def _stamped(self, record: Record) -> Record:
        for block, key, values in self._stamps:
            if not record.get(block):
                record[block] = {}
            if isinstance(record[block], dict) and (self._overwrite or not record[block].get(key)):
                record[block][key] = values
        return record

    def _moved(self, record: Record) -> Record:
        if not (old_prefix := self._old_prefix):
            return record
        own_id = record.get("id")

        def move(value: str) -> str:
            if value.startswith(old_prefix) and (value == own_id or is_typed_id(value)):
                return f"{self._partition}:{value.removeprefix(old_prefix)}"
            return value

        return record | {key: replace_strings(record[key], move) for key in ("id", *REFERRING_BLOCKS) if key in record}


def _close(draft: Draft, code: Code, message: str, subject: str) -> Draft:
    draft.findings.append(Finding(code, "", message, subject))
    draft.examinable = False
    return draft


def _too_large(slot: Slot, size: int) -> Draft:
    # It is never parsed, so its id is known only where it leads the record, as it nearly always does.
    named = _LEADING_ID.search(bytes(memoryview(slot.text)[:2048]).partition(b'"data"')[0])
    draft = Draft(slot.section, slot.position, {"id": named[1].decode()} if named else {}, b"", [])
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
