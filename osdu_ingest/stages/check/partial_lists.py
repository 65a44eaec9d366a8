"""Keeps a file of rejected rows from replacing a stored list with the few items that the file has."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from osdu_ingest.common.batches import evenly
from osdu_ingest.common.json_text import decode, encode_sorted, member, pointer
from osdu_ingest.common.phrases import counted
from osdu_ingest.inputs.tables.list_marks import may_lack_rows
from osdu_ingest.platform.storage import MAX_IDS_PER_READ, Storage
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.records.references import Record
from osdu_ingest.state.load import Load, Outcome, TableNote
from osdu_ingest.state.work_folder import RecordTexts


def reject_partial_lists(load: Load, texts: RecordTexts, storage: Storage) -> None:
    """A correction may move a row to a record whose other rows are only in the whole table."""
    for table in (each for each in load.state.tables if each.is_returned):
        doubtful = [index for index in load.having(Outcome.PENDING) if may_lack_rows(load.entries[index], table)]
        for some in evenly(doubtful, MAX_IDS_PER_READ):
            held = storage.read([load.entries[index].id for index in some]).records
            for index in some:
                stored = held.get(load.entries[index].id)
                if stored and (findings := list(_losses(decode(texts.one(index)), stored.content(), table))):
                    load.reject(index, findings)


def _losses(record: Record, stored: Record, table: TableNote) -> Iterator[Finding]:
    for steps in table.collected_lists[record["kind"]]:
        if lost := (_items(member(stored, *steps)) - _items(member(record, *steps))).total():
            message = (
                f"Loading it would remove {counted(lost, 'item')} from the stored list {steps[-1]}, "
                "because this file of rejected rows may not have all the record's rows."
            )
            yield Finding(Code.INCOMPLETE_LIST, pointer(*steps), message, pointer(*steps))


def _items(value: Any) -> Counter[bytes]:
    return Counter(map(encode_sorted, value if isinstance(value, list) else ()))
