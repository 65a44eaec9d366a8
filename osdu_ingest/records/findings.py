"""Why a record or a file was rejected or got a warning, and what to do about it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

LONGEST_TEXT = 2000
FINDINGS_COLUMN = "osdu-ingest findings"  # in a table of rejected rows


class Code(StrEnum):
    """The kinds of finding. Reports hold these names, so they never change."""

    UNREADABLE_FILE = "unreadable-file"
    INVALID_JSON = "invalid-json"
    INVALID_TABLE = "invalid-table"
    MISSING_COLUMN = "missing-column"
    INVALID_ROW = "invalid-row"
    INVALID_CELL = "invalid-cell"
    INCOMPLETE_LIST = "incomplete-list"
    NO_RECORDS = "no-records"
    CONFLICTING_OPTIONS = "conflicting-options"
    LIMIT_EXCEEDED = "limit-exceeded"
    UNKNOWN_SECTION = "unknown-section"
    UNRESOLVED_PLACEHOLDER = "unresolved-placeholder"
    INVALID_RECORD = "invalid-record"
    INVALID_ID = "invalid-id"
    INVALID_KIND = "invalid-kind"
    INVALID_ACL = "invalid-acl"
    INVALID_LEGAL = "invalid-legal"
    INVALID_ANCESTRY = "invalid-ancestry"
    INVALID_DATASET = "invalid-dataset"
    FILE_NOT_FOUND = "file-not-found"
    AMBIGUOUS_FILE = "ambiguous-file"
    CHECKSUM_MISMATCH = "checksum-mismatch"
    UPLOAD_FAILED = "upload-failed"
    UNKNOWN_KIND = "unknown-kind"
    UNUSABLE_SCHEMA = "unusable-schema"
    SCHEMA_VIOLATION = "schema-violation"
    CONFLICTING_DUPLICATE = "conflicting-duplicate"
    UNKNOWN_SURROGATE_KEY = "unknown-surrogate-key"
    MISSING_REFERENCE = "missing-reference"
    REJECTED_REFERENCE = "rejected-reference"
    NO_ACCESS = "no-access"
    STORAGE_REFUSED = "storage-refused"
    CHANGED_ON_PLATFORM = "changed-on-platform"
    DELETED_ON_PLATFORM = "deleted-on-platform"
    POSSIBLE_DUPLICATE = "possible-duplicate"
    CHANGED_SINCE = "changed-since"
    STILL_REFERRED_TO = "still-referred-to"
    # These are warnings, unless the load is strict.
    UNKNOWN_FIELD = "unknown-field"
    COORDINATES_OUT_OF_RANGE = "coordinates-out-of-range"
    ID_ENDS_IN_COLON = "id-ends-in-colon"
    UNUSED_STAMP = "unused-stamp"


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that is wrong with a record or a file."""

    code: Code
    path: str  # a JSON Pointer into the record; empty for the record or file as a whole
    message: str
    subject: str = ""  # the same for findings that one correction would cure
    hint: str | None = None


def shortened(text: str, most: int = LONGEST_TEXT) -> str:
    """Without its middle if it is too long. One huge key or id would else be repeated for every record it touches."""
    if len(text) <= most:
        return text
    kept = (most - 3) // 2
    return f"{text[:kept]}...{text[-kept:]}"


class Advice(NamedTuple):
    """What a code means, and what cures it."""

    cause: str
    remedy: str


ADVICE = {
    Code.UNREADABLE_FILE: Advice("The file or URL cannot be read", "Check that it exists and that you may read it."),
    Code.INVALID_JSON: Advice(
        "The file does not parse, repeats a key or holds NaN", "Correct the place or key that the message names."
    ),
    Code.INVALID_TABLE: Advice(
        "A table or one of its rows cannot be read", "Correct the row, column or option that the message names."
    ),
    Code.MISSING_COLUMN: Advice(
        "The map uses a column that the table lacks",
        "Correct the name in the map or the header. If it is no column, set it with --var NAME=VALUE.",
    ),
    Code.INVALID_ROW: Advice("A row of a table cannot be read", "Correct the row as the message says."),
    Code.INVALID_CELL: Advice(
        "A cell does not fit its field", "Correct the cell, or say in the map how to read its column."
    ),
    Code.INCOMPLETE_LIST: Advice(
        "A file of rejected rows has only some of the items of a stored list",
        "Make the correction in the whole table, and load that.",
    ),
    Code.NO_RECORDS: Advice(
        "A file named as a source holds no manifest or record",
        "Name a manifest, a list of manifests, a trigger body, a record or a list of records.",
    ),
    Code.CONFLICTING_OPTIONS: Advice(
        "A saved trigger body asks for another partition or other options than this load has",
        "Give the load the same options, or remove them from the file.",
    ),
    Code.LIMIT_EXCEEDED: Advice(
        "A file, record or cycle is past a limit", "Split it. Bulk data belongs in a dataset, not in a record."
    ),
    Code.UNKNOWN_SECTION: Advice(
        "The record stands outside the manifest's sections",
        "Move it to ReferenceData, MasterData, Data.WorkProduct, Data.WorkProductComponents or Data.Datasets.",
    ),
    Code.UNRESOLVED_PLACEHOLDER: Advice(
        "A placeholder is left somewhere other than in free text", "Set it with --var NAME=VALUE."
    ),
    Code.INVALID_RECORD: Advice(
        "Storage would refuse the record's form, or drop part of it",
        "Give it a non-empty data object, text as tag values and only Storage's top-level keys.",
    ),
    Code.INVALID_ID: Advice(
        "The id is malformed or belongs to another partition",
        "Write partition:group--Type:key. --from-partition moves ids.",
    ),
    Code.INVALID_KIND: Advice("The kind is missing or malformed", "Write authority:source:type:major.minor.patch."),
    Code.INVALID_ACL: Advice(
        "The ACL is empty, or names a group or domain that Storage refuses",
        "Use data.* groups of this partition that you belong to. --owner and --viewer fill them in.",
    ),
    Code.INVALID_LEGAL: Advice(
        "The legal block is empty, or a tag or country is unknown or expired",
        "Create or renew the tag, or use another. --legal-tag and --country fill them in.",
    ),
    Code.INVALID_ANCESTRY: Advice(
        "A parent is malformed, lacks a version or depends on its own child",
        "Write id:version. Only a parent in the same load may go without a version.",
    ),
    Code.INVALID_DATASET: Advice(
        "A dataset names no file or source, or a component lists it twice",
        "Fill in the field that the finding names, and list a dataset under Datasets or Artefacts, not both.",
    ),
    Code.FILE_NOT_FOUND: Advice(
        "The folder of files has no file for the dataset",
        "Put the file into that folder, or correct Name or PreloadFilePath in the dataset.",
    ),
    Code.AMBIGUOUS_FILE: Advice(
        "Several files fit the dataset", "Give it a PreloadFilePath that ends in the subfolder and the file's name."
    ),
    Code.CHECKSUM_MISMATCH: Advice(
        "The file is not the one whose checksum the manifest gives",
        "Get the right file, or remove the checksum from the manifest if the file was changed on purpose.",
    ),
    Code.UPLOAD_FAILED: Advice(
        "The file changed while it was read, or the platform does not take it",
        "Correct what the message names, and run the load again.",
    ),
    Code.UNKNOWN_KIND: Advice("No schema exists for the kind", "Register the schema, or use a version that exists."),
    Code.UNUSABLE_SCHEMA: Advice(
        "The kind's schema is broken or refers to something outside itself", "Register a corrected schema."
    ),
    Code.SCHEMA_VIOLATION: Advice(
        "A value breaks a rule of the schema", "Add, correct or remove the value that the finding names."
    ),
    Code.CONFLICTING_DUPLICATE: Advice(
        "One id stands twice with different content", "Keep one copy, or choose with --on-conflict first or last."
    ),
    Code.UNKNOWN_SURROGATE_KEY: Advice(
        "No record of the same manifest has this surrogate key", "Add that record to the manifest, or use its id."
    ),
    Code.MISSING_REFERENCE: Advice(
        "A record that is referred to is neither in the load nor on the platform",
        "Add the missing records to the load, load them first, or correct the reference.",
    ),
    Code.REJECTED_REFERENCE: Advice(
        "A record that is referred to was rejected, and the platform does not hold it",
        "Correct the root cause that the message names; this record then follows.",
    ),
    Code.NO_ACCESS: Advice(
        "You may not view or update a stored record", "Ask to join its viewers or, to update it, its owners."
    ),
    Code.STORAGE_REFUSED: Advice("Storage refused the record for another reason", "Follow Storage's message."),
    Code.CHANGED_ON_PLATFORM: Advice(
        "Somebody else changed the record since it was last loaded, and that change cannot be kept beside yours",
        "Put their value into the source, or add --on-drift overwrite to let the source win.",
    ),
    Code.DELETED_ON_PLATFORM: Advice(
        "Somebody deleted the record since it was last loaded",
        "Remove it from the source, or add --on-drift overwrite to bring it back.",
    ),
    Code.POSSIBLE_DUPLICATE: Advice(
        "A record without an id may be a corrected copy of one that is stored",
        "Add --on-edit update to correct the stored record, or --on-edit add to store a second one.",
    ),
    Code.CHANGED_SINCE: Advice(
        "The record has changed since the run, so taking the run back would lose that change",
        "Undo the later run first. If somebody else made the change, correct the record by loading it.",
    ),
    Code.STILL_REFERRED_TO: Advice(
        "A record that stays on the platform refers to the record that would be deleted",
        "Undo the run that loaded the referring record, or remove the reference, and then undo again.",
    ),
    Code.UNKNOWN_FIELD: Advice(
        "The schema does not know a field, so Search will not index it",
        "Correct the field's name, or move it into ExtensionProperties.",
    ),
    Code.COORDINATES_OUT_OF_RANGE: Advice(
        "A WGS 84 position is not on the globe", "Write the longitude first and then the latitude, both in degrees."
    ),
    Code.ID_ENDS_IN_COLON: Advice(
        "The id ends in a colon, which is left out", "Remove the colon. Only a reference ends in one."
    ),
    Code.UNUSED_STAMP: Advice(
        "An owner, viewer, legal tag or country option changed no record",
        "Add --overwrite to replace what the records have, or leave the option out.",
    ),
}
