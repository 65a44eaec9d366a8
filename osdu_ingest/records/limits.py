"""The limits on input, each well above real use."""

import io
from collections.abc import Iterable

from osdu_ingest.records.findings import Code, Finding

MAX_FILE_BYTES = 512 * 2**20
MAX_RECORD_BYTES = 16 * 2**20
MAX_DEPTH = 100
MAX_RECORDS_PER_WRITE = 500
MAX_FINDINGS_PER_RECORD = 20
MAX_TABLE_ROWS = 2_000_000
MAX_TABLE_COLUMNS = 2_000
MAX_CELL_CHARACTERS = 2**17  # also the limit of Python's CSV parser
MAX_UNPACKED_WORKBOOK_BYTES = 2**30


class FileTooLarge(OSError):
    """A file is past the limit on size."""


def join_within_limit(chunks: Iterable[bytes]) -> bytes:
    """For a stream, whose size is unknown until it ends."""
    content = io.BytesIO()
    for chunk in chunks:
        if content.tell() + len(chunk) > MAX_FILE_BYTES:
            raise FileTooLarge
        content.write(chunk)
    return content.getvalue()


def oversized_cycle(records: int) -> Finding:
    message = f"Its cycle has {records:,} new records; one request holds {MAX_RECORDS_PER_WRITE}."
    hint = "Load the records once without the references that close the cycle, then again with them."
    return Finding(Code.LIMIT_EXCEEDED, "", message, "cycle", hint)
