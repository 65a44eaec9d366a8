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
    MORE_FINDINGS = "more-findings"  # follows rejections and warnings alike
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
        "The file is not valid JSON, repeats a key or holds NaN", "Correct the place or key that the message names."
    ),
    Code.INVALID_TABLE: Advice("The table cannot be read", "Correct the row, column or option that the message names."),
    Code.MISSING_COLUMN: Advice(
        "The map uses a column that the table lacks",
        "Correct the name in the map or in the table's header. "
        "If it is not meant as a column, set it with --var NAME=VALUE.",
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
        "A file that was named as a source gives no records",
        "Name a file that holds manifests or records, or a table together with --map or --kind.",
    ),
    Code.CONFLICTING_OPTIONS: Advice(
        "A saved trigger body asks for another partition or other options than this load has",
        "Give the load the same options, or remove them from the file.",
    ),
    Code.LIMIT_EXCEEDED: Advice(
        "A file, a record or a cycle of references is too large",
        "Split it into smaller ones. Bulk data belongs in a dataset's file, not in a record.",
    ),
    Code.UNKNOWN_SECTION: Advice(
        "The record is outside the manifest's sections",
        "Move the record to ReferenceData, MasterData, Data.WorkProduct, Data.WorkProductComponents or Data.Datasets.",
    ),
    Code.UNRESOLVED_PLACEHOLDER: Advice(
        "A placeholder outside free text has no value", "Give the placeholder a value with --var NAME=VALUE."
    ),
    Code.INVALID_RECORD: Advice(
        "Storage would refuse the record, or drop a part of it",
        "Correct the part that the message names. "
        "A record needs a data object that is not empty, and its own fields belong there.",
    ),
    Code.INVALID_ID: Advice(
        "The id is malformed or belongs to another partition",
        "Write the id as partition:group--Type:key. "
        "To load another partition's records into this one, add --from-partition.",
    ),
    Code.INVALID_KIND: Advice(
        "The kind is missing or malformed",
        "Write the kind as authority:source:type:version, such as osdu:wks:master-data--Well:1.0.0.",
    ),
    Code.INVALID_ACL: Advice(
        "The ACL is empty, or names a group or domain that Storage refuses",
        "Name data.* groups of this partition that you belong to. "
        "--owner and --viewer fill in an empty ACL, and replace one if you add --overwrite.",
    ),
    Code.INVALID_LEGAL: Advice(
        "The legal block is empty, or a tag or country is unknown or expired",
        "Use a valid legal tag and country code, or create or renew the tag. "
        "--legal-tag and --country fill in an empty block, and replace one if you add --overwrite.",
    ),
    Code.INVALID_ANCESTRY: Advice(
        "A parent is malformed, lacks a version or depends on its own child",
        "Write each parent as id:version, and let no record descend from itself. "
        "Only a parent in the same load may go without a version.",
    ),
    Code.INVALID_DATASET: Advice(
        "A dataset names no file or source, or a component lists it twice",
        "Fill in the field that the message names. "
        "List a dataset under Datasets or under Artefacts, but not under both.",
    ),
    Code.FILE_NOT_FOUND: Advice(
        "The folder of files has no file for the dataset",
        "Put the file into the folder of files, or correct Name or PreloadFilePath in the dataset.",
    ),
    Code.AMBIGUOUS_FILE: Advice(
        "Several files fit the dataset, or several datasets fit one file",
        "Give the dataset a PreloadFilePath that ends in the subfolder and the file's name.",
    ),
    Code.CHECKSUM_MISMATCH: Advice(
        "The file is not the one whose checksum the manifest gives",
        "Get the right file, or remove the checksum from the manifest if the file was changed on purpose.",
    ),
    Code.UPLOAD_FAILED: Advice(
        "The file changed while it was read, or the platform does not take it",
        "Correct what the message names, and run the load again.",
    ),
    Code.UNKNOWN_KIND: Advice(
        "No schema was found for the kind",
        "Correct the kind or its version, or register its schema. With --schemas, add the schema to that folder.",
    ),
    Code.UNUSABLE_SCHEMA: Advice(
        "The kind's schema is broken or refers to something outside itself",
        "Correct the schema, on the platform or in the folder that --schemas names.",
    ),
    Code.SCHEMA_VIOLATION: Advice(
        "A value breaks a rule of the schema", "Add, correct or remove the value that the message names."
    ),
    Code.CONFLICTING_DUPLICATE: Advice(
        "The input has the same id twice, with different content",
        "Keep one copy, or let one win with --on-conflict first or --on-conflict last.",
    ),
    Code.UNKNOWN_SURROGATE_KEY: Advice(
        "No record of the same manifest has this surrogate key",
        "Add the record with that key to the same manifest, or refer to it by its id.",
    ),
    Code.MISSING_REFERENCE: Advice(
        "The record refers to one that is neither in the load nor on the platform",
        "Add the missing records to the load, load them first, or correct the reference.",
    ),
    Code.REJECTED_REFERENCE: Advice(
        "The record refers to one that was rejected and is not on the platform",
        "Correct the rejected record that the message names, and load both again.",
    ),
    Code.NO_ACCESS: Advice(
        "You may not view, update or delete a stored record",
        "Ask to join the record's viewers, or its owners if you need to update or delete it.",
    ),
    Code.STORAGE_REFUSED: Advice(
        "Storage refused the record for another reason",
        "Correct what the message names. If it is unclear, show it to the platform's operator.",
    ),
    Code.CHANGED_ON_PLATFORM: Advice(
        "Somebody else changed the record since it was last loaded, and that change cannot be kept beside yours",
        "To keep their change, put their value into your input. To replace it, add --on-drift overwrite.",
    ),
    Code.DELETED_ON_PLATFORM: Advice(
        "Somebody deleted the record since it was last loaded",
        "Remove the record from your input, or add --on-drift overwrite to bring it back.",
    ),
    Code.POSSIBLE_DUPLICATE: Advice(
        "A record without an id may be a corrected copy of one that is stored",
        "Add --on-edit update to correct the stored record, or --on-edit add to store a second one.",
    ),
    Code.CHANGED_SINCE: Advice(
        "The record has changed since the run, so taking the run back would lose that change",
        "Undo the later run first. If somebody else made the change, load the content that the record should have.",
    ),
    Code.STILL_REFERRED_TO: Advice(
        "A record that stays on the platform refers to the record that would be deleted",
        "Undo the run that loaded the referring record, or remove the reference, and then undo again.",
    ),
    Code.MORE_FINDINGS: Advice(
        "The record has reached the limit on findings, so it may have more",
        "Correct the findings that are listed, and run again to see any others.",
    ),
    Code.UNKNOWN_FIELD: Advice(
        "The schema does not know a field, so Search will not index it",
        "Correct the field's name, or move the field into ExtensionProperties.",
    ),
    Code.COORDINATES_OUT_OF_RANGE: Advice(
        "A WGS 84 position is not on the globe", "Write the longitude first and then the latitude, both in degrees."
    ),
    Code.ID_ENDS_IN_COLON: Advice(
        "The id ends in a colon, and is read without it",
        "Remove the colon from the id. Only a reference to the record ends in one.",
    ),
    Code.UNUSED_STAMP: Advice(
        "An owner, viewer, legal tag or country option changed no record",
        "Add --overwrite to replace what the records have, or leave the option out.",
    ),
}
