"""JSON Lines: a file with one JSON value on each line."""

import re
from collections.abc import Iterator

from msgspec import Raw

from osdu_ingest.common.json_faults import explain_fault
from osdu_ingest.common.json_text import decode_exactly, to_utf8
from osdu_ingest.inputs.found_records import RecordText
from osdu_ingest.inputs.readers import Reader
from osdu_ingest.inputs.shapes import records_in_items
from osdu_ingest.records.findings import Code, Finding

_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n|\Z)")
_CONTENT = re.compile(rb"\S")


class JsonLinesReader(Reader):
    """Reads the lines as the items of a list. The place of a record on line 12 is `wells.jsonl#line/12`."""

    suffixes = (".jsonl", ".ndjson")

    def manifests(self) -> list[list[RecordText]]:
        self.content = to_utf8(self.content)
        document = records_in_items(f"{self.name}#line", self._lines(), self.context.judge_trigger)
        self.refused = document.refused
        return document.manifests

    def explain(self, error: ValueError) -> Finding:
        for number, line in self._lines():
            try:
                decode_exactly(bytes(line))
            except ValueError as fault:
                # The line breaks before it make the explanation count lines as the file does.
                cause = explain_fault(b"\n" * (number - 1) + bytes(line).rstrip(), fault, whole="line")
                return Finding(Code.INVALID_JSON, "", f"Line {number} is not valid JSON: {cause}.")
        return Finding(Code.INVALID_JSON, "", f"The file is not valid JSON Lines: {explain_fault(b'null', error)}.")

    def _lines(self) -> Iterator[tuple[int, Raw]]:
        content = memoryview(self.content)
        for number, line in enumerate(_LINE.finditer(self.content), 1):
            if _CONTENT.search(self.content, *line.span()):
                yield number, Raw(content[line.start() : line.end()])
