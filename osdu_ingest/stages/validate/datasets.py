"""The rules on datasets that no schema can express."""

from collections.abc import Iterator
from typing import Any

from osdu_ingest.common.json_text import member, pointer
from osdu_ingest.records.files import PROPERTIES_PATH, is_collection, is_single_file
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.records.ids import is_reference, is_typed_id, split_reference
from osdu_ingest.records.references import Record

_UPLOAD_HINT = "To upload it, add --files FOLDER, or give the landing DAG the option upload_files."
_EXTERNAL_ADDRESS = (
    "ConnectedSourceRegistryEntryID",
    "ConnectedSourceDataJobID",
    "SourceDataPartitionID",
    "SourceRecordID",
)


def dataset_findings(kind: str, record: Record) -> Iterator[Finding]:
    data = record.get("data")
    properties = member(data, "DatasetProperties")
    if is_single_file(kind):
        if not _is_filled(member(properties, "FileSourceInfo", "FileSource")):
            path = "/data/DatasetProperties/FileSourceInfo/FileSource"
            yield Finding(Code.INVALID_DATASET, path, "A file dataset needs a FileSource.", "no file", _UPLOAD_HINT)
    elif is_collection(kind):
        files = [member(info, "FileSource") for info in _items(properties, "FileSourceInfos")]
        paths = [member(properties, key) for key in ("FileCollectionPath", "IndexFilePath")]
        if not any(map(_is_filled, paths)) and not (files and all(map(_is_filled, files))):
            message = "A file collection needs a FileCollectionPath, an IndexFilePath or a FileSource for each file."
            yield Finding(Code.INVALID_DATASET, PROPERTIES_PATH, message, "no file", _UPLOAD_HINT)
    elif ":dataset--ConnectedSource." in kind:
        for key in _EXTERNAL_ADDRESS:
            if not _is_filled(member(properties, key)):
                path, message = pointer("data", "DatasetProperties", key), f"An external dataset needs a {key}."
                yield Finding(Code.INVALID_DATASET, path, message, f"no {key}")
    elif ":work-product-component--" in kind and (artefacts := _items(data, "Artefacts")):
        datasets = set(map(_referred_id, _items(data, "Datasets"))) - {None}
        for position, artefact in enumerate(artefacts):
            resource = member(artefact, "ResourceID")
            if _referred_id(resource) in datasets:
                path, message = pointer("data", "Artefacts", position, "ResourceID"), f"{resource} is in Datasets too."
                yield Finding(Code.INVALID_DATASET, path, message, "both dataset and artefact")


def _items(value: Any, key: str) -> list[Any]:
    items = member(value, key)
    return items if isinstance(items, list) else []


def _is_filled(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _referred_id(value: Any) -> str | None:
    if not isinstance(value, str) or not is_typed_id(value):
        return None
    return split_reference(value)[0] if is_reference(value) else value
