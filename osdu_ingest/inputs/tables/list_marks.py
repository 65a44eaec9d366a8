"""Marks in a file of rejected rows that tell which collected lists have all their rows in it."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable

from osdu_ingest.state.load import Entry, TableNote

_MARK = re.compile(r"\[list ([0-9a-f]{12}), rows: (\d{1,9})\]")


def _key(record_id: str) -> str:
    """Stands for the record in a mark. It leaves out the partition, so the file can be loaded into another."""
    return hashlib.sha256(record_id.partition(":")[2].encode()).hexdigest()[:12]


def list_mark(record_id: str, rows: int) -> str:
    """The text that follows the findings in each of the record's rows."""
    return f"[list {_key(record_id)}, rows: {rows}]"


def whole_lists(remarks: Iterable[str]) -> set[str]:
    """The keys of the records whose marked rows are all still there. A row that was copied counts once."""
    found = Counter(mark for remark in set(remarks) for mark in _MARK.findall(remark))
    return {key for (key, rows), count in found.items() if count == int(rows)}


def may_lack_rows(entry: Entry, table: TableNote) -> bool:
    """Whether the record collects a list from a file of rejected rows that is not known to have all of it."""
    collects = entry.section == table.section and entry.kind in table.collected_lists
    return table.is_returned and collects and _key(entry.id) not in table.whole_lists
