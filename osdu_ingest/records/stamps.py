"""The options that fill in a record's ACL and legal block."""

from typing import NamedTuple

from osdu_ingest.records.references import Record


class Stamp(NamedTuple):
    """One option, the list that it fills, and its values."""

    option: str
    block: str
    key: str
    values: list[str]
    filled: int  # the bit that is set in a record's marks when this option filled the list

    @property
    def passed_over(self) -> int:
        """The bit that is set in a record's marks when the record kept its own, different values."""
        return self.filled << 4

    def apply(self, record: Record, overwrite: bool) -> int:
        """Change the record, and give the mark for what happened."""
        if not record.get(self.block):
            record[self.block] = {}
        if not isinstance(block := record[self.block], dict) or (own := block.get(self.key)) == self.values:
            return 0
        if own and not overwrite:
            return 0 if isinstance(own, list) and all(value in own for value in self.values) else self.passed_over
        block[self.key] = self.values
        return self.filled
