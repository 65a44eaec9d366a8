"""The options that fill in a record's ACL and legal block."""

from typing import NamedTuple

from osdu_ingest.records.references import Record


class Stamp(NamedTuple):
    """One option, the list that it fills, and its values."""

    option: str
    block: str
    key: str
    values: list[str]

    def apply(self, record: Record, overwrite: bool) -> bool | None:
        """True if it changed the record, False if the record kept other values, None if there was nothing to do."""
        if not record.get(self.block):
            record[self.block] = {}
        if not isinstance(block := record[self.block], dict) or (own := block.get(self.key)) == self.values:
            return None
        if own and not overwrite:
            return None if isinstance(own, list) and all(value in own for value in self.values) else False
        block[self.key] = self.values
        return True
