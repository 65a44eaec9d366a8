"""Says in one sentence what is wrong with a group of records."""

import re

from osdu_ingest.common.phrases import agreeing, counted
from osdu_ingest.records.findings import Code
from osdu_ingest.records.limits import MAX_FINDINGS_PER_RECORD

_PHRASES = {
    Code.LIMIT_EXCEEDED: "exceeds|exceed a limit",
    Code.INVALID_ROW: "comes|come from a row that cannot be read",
    Code.INVALID_CELL: "has|have a cell that does not fit its field",
    Code.INCOMPLETE_LIST: "would lose items of a stored list",
    Code.UNKNOWN_SECTION: "is|are outside the manifest's sections",
    Code.UNRESOLVED_PLACEHOLDER: "has|have a placeholder without a value",
    Code.INVALID_RECORD: "has|have a part that Storage would refuse or drop",
    Code.INVALID_ID: "has|have an invalid id",
    Code.INVALID_KIND: "has|have an invalid kind",
    Code.INVALID_ACL: "has|have an invalid ACL",
    Code.INVALID_LEGAL: "has|have an invalid legal block",
    Code.INVALID_ANCESTRY: "has|have an invalid parent",
    Code.INVALID_DATASET: "describes|describe a dataset wrongly",
    Code.FILE_NOT_FOUND: "has|have no file to upload",
    Code.AMBIGUOUS_FILE: "cannot be matched with exactly one file",
    Code.CHECKSUM_MISMATCH: "has|have a checksum that does not confirm the file",
    Code.UPLOAD_FAILED: "has|have a file that could not be uploaded",
    Code.UNKNOWN_KIND: "has|have an unknown kind",
    Code.UNUSABLE_SCHEMA: "has|have a schema that cannot be used",
    Code.CONFLICTING_DUPLICATE: "shares|share an id with a different record",
    Code.UNKNOWN_SURROGATE_KEY: "uses|use a surrogate key that no record of the same manifest has",
    Code.REJECTED_REFERENCE: "uses|use the surrogate key of a rejected record",
    Code.NO_ACCESS: "needs|need a right that you lack",
    Code.STORAGE_REFUSED: "was|were refused by Storage",
    Code.CHANGED_ON_PLATFORM: "was|were also changed by somebody else",
    Code.DELETED_ON_PLATFORM: "was|were deleted by somebody after the last load",
    Code.POSSIBLE_DUPLICATE: "may be stored already under another id",
    Code.CHANGED_SINCE: "has|have changed since the run",
    Code.STILL_REFERRED_TO: "is|are still referred to by another record",
    Code.MORE_FINDINGS: f"may have more than the {MAX_FINDINGS_PER_RECORD} findings that are listed",
    Code.UNKNOWN_FIELD: "has|have a field that the schema does not know",
    Code.COORDINATES_OUT_OF_RANGE: "has|have WGS 84 coordinates that are out of range",
    Code.ID_ENDS_IN_COLON: "has|have an id that ends in a colon",
    Code.UNUSED_STAMP: "was|were not changed by an option",
}
# These topics would make no sense in brackets after their code's phrase.
_PHRASES_OF_TOPICS = {
    (Code.NO_ACCESS, "view"): "is|are hidden from you, or refers|refer to a record that is",
    (Code.NO_ACCESS, "delete"): "may be deleted only by an owner",
    (Code.NO_ACCESS, "firewall"): "holds|hold an id that a firewall blocks",
    (Code.STORAGE_REFUSED, "firewall"): "was|were blocked by a firewall",
    (Code.STORAGE_REFUSED, "delete"): "could not be deleted",
    (Code.STORAGE_REFUSED, "lost content"): "has|have no earlier content left to restore",
    (Code.AMBIGUOUS_FILE, "shared"): "would get the same file as another dataset",
    (Code.INVALID_RECORD, "no data"): "has|have no data",
    (Code.INVALID_KIND, "missing"): "has|have no kind",
    (Code.INVALID_DATASET, "no file"): "names|name no file",
}
_VIOLATION = re.compile(r"(?:/data/|/)?(?P<field>.*?) (?P<breach>(?:is|does not|fits|breaks) .*)", re.DOTALL)


def cause_title(code: Code, topic: str, at_fault: int, dependants: int, missing_ids: int) -> str:
    """Such as `1 record has an invalid id (too long), and 2 more depend on it.`"""
    title = f"{counted(at_fault, 'record')} {_predicate(code, topic, at_fault, missing_ids)}"
    if dependants:
        title += (
            f", and {dependants:,} more {agreeing(dependants, 'depends|depend')} on {agreeing(at_fault, 'it|them')}"
        )
    return f"{title}."


def _predicate(code: Code, topic: str, records: int, missing_ids: int) -> str:
    if code is Code.MISSING_REFERENCE:
        return f"{agreeing(records, 'refers|refer')} to {counted(missing_ids, f'missing {topic} id')}"
    if code is Code.SCHEMA_VIOLATION:
        return _violation(topic, records)
    if phrase := _PHRASES_OF_TOPICS.get((code, topic)):
        return agreeing(records, phrase)
    return agreeing(records, _PHRASES[code]) + (f" ({topic})" if topic else "")


def _violation(topic: str, records: int) -> str:
    has = agreeing(records, "has|have")
    if not (match := _VIOLATION.fullmatch(topic)) or not match["field"]:
        return f"{has} a value that the schema refuses ({topic})"
    field, breach = match["field"], match["breach"]
    if breach == "is missing":
        return f"{agreeing(records, 'lacks|lack')} the required field {field}"
    if breach.startswith("is not allowed"):
        return f"{has} a field that is not allowed ({field})"
    return f"{has} an invalid {field} ({breach.removeprefix('is ')})"
