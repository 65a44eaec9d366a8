"""The files that a dataset record describes, and how the record points to them."""

from typing import Any

import msgspec

from osdu_ingest.common.json_text import member
from osdu_ingest.records.references import Record

PROPERTIES_PATH = "/data/DatasetProperties"
NOT_YET_UPLOADED = "(the path that the upload will get)"
"""Stands for the path in a dry run's changes. It is never sent."""


class DataFile(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """One file, as it was when validation read it."""

    path: str  # under the folder of files
    name: str  # within a collection; else the file's own name
    size: int
    checksum: str  # in lower-case hexadecimal
    algorithm: str  # as hashlib names it


class Upload(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """What one dataset record needs in the platform's store."""

    files: tuple[DataFile, ...]
    is_collection: bool = False
    origin: str = ""  # the path that the manifest gives, if the file was found by its ending

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)


def is_single_file(kind: str) -> bool:
    return ":dataset--File." in kind


def is_collection(kind: str) -> bool:
    return ":dataset--FileCollection." in kind


def describes_files(kind: str) -> bool:
    return is_single_file(kind) or is_collection(kind)


def store_path(record: Record) -> Any:
    """Where the record says that its file or collection is."""
    properties = member(record, "data", "DatasetProperties")
    if is_collection(record["kind"]):
        return member(properties, "FileCollectionPath")
    return member(properties, "FileSourceInfo", "FileSource")


def with_store_path(record: Record, path: str) -> Record:
    properties = record["data"].get("DatasetProperties") or {}
    if is_collection(record["kind"]):
        properties = properties | {"FileCollectionPath": path}
    else:
        properties = properties | {"FileSourceInfo": (properties.get("FileSourceInfo") or {}) | {"FileSource": path}}
    return record | {"data": record["data"] | {"DatasetProperties": properties}}


def pointed_at_stored(record: Record, stored: Record) -> Record:
    """The record with the stored one's path if that leads to the same bytes, and else with NOT_YET_UPLOADED.

    A path that the manifest itself gives proves no upload, even beside the right checksum.
    """
    path, checksums = store_path(stored), _checksums(record)
    is_uploaded = isinstance(path, str) and path.strip() and path != store_path(record)
    return with_store_path(
        record, path if is_uploaded and checksums and checksums == _checksums(stored) else NOT_YET_UPLOADED
    )


def as_loaded(source: Record, stored: Record) -> Record:
    """Gives an earlier source the path of its upload, so that the path is not mistaken for somebody's edit."""
    if describes_files(source.get("kind", "")) and _checksums(source) and store_path(source) != store_path(stored):
        return pointed_at_stored(source, stored)
    return source


def _checksums(record: Record) -> dict[str, str]:
    properties = member(record, "data", "DatasetProperties")
    if not is_collection(record["kind"]):
        return {"": str(checksum).lower()} if (checksum := member(properties, "FileSourceInfo", "Checksum")) else {}
    infos = member(properties, "FileSourceInfos")
    return {
        str(member(info, "FileSource")): str(member(info, "Checksum")).lower()
        for info in (infos if isinstance(infos, list) else ())
    }
