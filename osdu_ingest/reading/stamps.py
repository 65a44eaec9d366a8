"""The options that fill in a record's ACL and legal block."""

from typing import NamedTuple

from osdu_ingest.findings import Code, Finding
from osdu_ingest.jsontext import excerpt, pointer
from osdu_ingest.load import Load
from osdu_ingest.references import Record
from osdu_ingest.settings import LoadOptions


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


def stamps_of(options: LoadOptions) -> list[Stamp]:
    stamps = [
        Stamp("--owner", "acl", "owners", options.owners),
        Stamp("--viewer", "acl", "viewers", options.viewers),
        Stamp("--legal-tag", "legal", "legaltags", options.legal_tags),
        Stamp("--country", "legal", "otherRelevantDataCountries", options.countries),
    ]
    return [stamp for stamp in stamps if stamp.values]


def warn_of_unused_stamps(load: Load, options: LoadOptions) -> None:
    """Whoever gives a legal tag that no record takes probably believes that the records now have it."""
    passed_over, load.state.stamps_passed_over = load.state.stamps_passed_over, {}
    for option, block, key, values in stamps_of(options):
        if option not in load.state.stamps_applied:
            message = f"{option} {excerpt(values)} changed no record, because each has its own {block}.{key}."
            hint = "Add --overwrite to replace them."
            warning = Finding(Code.UNUSED_STAMP, pointer(block, key), message, option, hint)
            for index in passed_over.get(option, ()):
                load.warn(index, [warning])
