"""Compares records with what Storage holds of them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from osdu_ingest.common.json_text import decode
from osdu_ingest.history.journal import NOTHING
from osdu_ingest.platform.storage import Holdings, Storage
from osdu_ingest.records.equality import differences
from osdu_ingest.records.ids import split_reference
from osdu_ingest.records.merging import LEGAL_LISTS, Inheritance, inheriting
from osdu_ingest.records.references import Record, parent_references
from osdu_ingest.stages.save.long_integers import has_integer_beyond_64_bits, may_be_rounded
from osdu_ingest.state.load import Entry


class Pair(NamedTuple):
    """A record as the load has it, and as Storage does."""

    source: Record
    stored: Record
    inherited: Inheritance
    is_same: bool


class Comparer:
    """Reads and compares on worker threads. It keeps no state, and hands back what it finds."""

    def __init__(self, entries: list[Entry], storage: Storage) -> None:
        self._entries, self._storage = entries, storage

    def read(self, indexes: Iterable[int]) -> Holdings:
        return self._storage.read([self._entries[index].id for index in indexes])

    def pairs(self, holdings: Holdings, texts: Mapping[int, bytes]) -> Iterator[tuple[int, Pair]]:
        """A pair for each of the records that Storage holds."""
        children: dict[int, Pair] = {}
        for index, text in texts.items():
            if (record_id := self._entries[index].id) not in holdings.records:
                continue
            if exact := has_integer_beyond_64_bits(text):
                self._storage.fetch_into(holdings, record_id)  # a batch read rounds it
            source, stored = decode(text), holdings.records[record_id].content()
            is_same = not any(differences(source, stored))
            if not is_same and not exact and may_be_rounded(stored):
                self._storage.fetch_into(holdings, record_id)  # the history must keep it unrounded
                stored = holdings.records[record_id].content()
            if not is_same and "ancestry" in source:
                children[index] = Pair(source, stored, None, False)
            else:
                yield index, Pair(source, stored, None, is_same)
        for index, inherited in self.inheritance({index: pair.source for index, pair in children.items()}).items():
            source, stored, _, _ = children[index]
            yield index, Pair(source, stored, inherited, not any(differences(inheriting(source, inherited), stored)))

    def inheritance(self, children: Mapping[int, Record]) -> dict[int, dict[str, list[str]]]:
        """What Storage adds to each record's legal block from its parents'."""
        parent_ids = {
            index: [split_reference(each)[0] for each in parent_references(children[index])] for index in children
        }
        parents = self._storage.read(sorted(set().union(*parent_ids.values())), with_data=False).records
        blocks = {
            index: [parents[each].legal or {} for each in ids if each in parents] for index, ids in parent_ids.items()
        }
        return {
            index: {
                key: sorted({item for block in blocks[index] for item in block.get(key) or ()}) for key in LEGAL_LISTS
            }
            for index in children
        }

    def landed(self, texts: Mapping[int, bytes]) -> dict[int, int | None]:
        """The versions of those records that Storage holds just as they are here. A deleted one's text is null."""
        holdings = self.read(texts)
        if bytes(NOTHING) in texts.values():
            present = holdings.records.keys() | holdings.hidden
            return {index: None for index in texts if self._entries[index].id not in present}
        same = [index for index, pair in self.pairs(holdings, texts) if pair.is_same]
        return {index: holdings.records[self._entries[index].id].version for index in same}
