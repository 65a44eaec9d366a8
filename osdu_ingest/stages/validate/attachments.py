"""Gives each dataset the size and checksum of its file, before its id is derived."""

import hashlib
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from itertools import chain, takewhile
from typing import Any, NamedTuple

from osdu_ingest.common.json_text import excerpt, member
from osdu_ingest.common.lookahead import Lookahead
from osdu_ingest.common.threads import Pool
from osdu_ingest.inputs.data_folder import DataFolder
from osdu_ingest.inputs.path_index import PathIndex, steps_of
from osdu_ingest.records.files import DataFile, Upload, describes_files, is_collection
from osdu_ingest.records.findings import Code
from osdu_ingest.records.references import Record
from osdu_ingest.stages.validate.drafts import Draft
from osdu_ingest.stages.validate.file_search import FileFault, find, origins_in

# Up to 64 drafts, and as many manifest files, are read ahead. Large ones count for more, to bound the memory.
BYTES_AHEAD = 2**20
LEAST_BYTES_COUNTED = BYTES_AHEAD // 64
_ALGORITHMS = {
    name: 2 * hashlib.new(name, usedforsecurity=False).digest_size
    for name in ("md5", "sha1", "sha224", "sha256", "sha384", "sha512")
}

Info = dict[str, Any]


class _Started(NamedTuple):
    draft: Draft
    attaching: Future[None] | None


class Attacher:
    """Hashes the datasets' files on a pool's threads, a little ahead of the drafts that it passes on."""

    def __init__(self, folder: DataFolder, pool: Pool) -> None:
        self._folder, self._pool = folder, pool

    def attached(self, manifests: Iterable[Iterable[Draft]]) -> Iterator[Iterator[Draft]]:
        """The same drafts in the same groups, each of which must be used up before the next. Reading starts at once."""
        # One stream runs through all manifests, since each may have only one dataset. None marks a manifest's end.
        stream = (item for drafts in manifests for item in chain(map(self._started, drafts), [None]))
        ahead = Lookahead(stream, BYTES_AHEAD, _weight_of)
        return (map(_awaited, filter(None, takewhile(bool, chain([first], ahead)))) for first in ahead)

    def _started(self, draft: Draft) -> _Started:
        return _Started(draft, self._pool.submit(self._attach, draft) if _needs_files(draft) else None)

    def _attach(self, draft: Draft) -> None:
        data = draft.record["data"]
        describe = self._collection if is_collection(draft.record["kind"]) else self._single_file
        try:
            properties, draft.upload = describe(data.get("DatasetProperties") or {}, data)
        except FileFault as fault:
            draft.findings.append(fault.finding)
        else:
            draft.rewrite(draft.record | {"data": data | {"DatasetProperties": properties}})

    def _single_file(self, properties: Info, data: Record) -> tuple[Info, Upload]:
        info = properties.get("FileSourceInfo") or {}
        # The SDK's own examples misspell the key.
        origins = origins_in(info.get(key) for key in ("PreloadFilePath", "PreLoadFilePath", "FileSource"))
        path = find(self._folder.files, "file", info.get("Name"), origins)
        filled, file = self._described(info, path, path.rpartition("/")[2])
        if not file.size:
            raise FileFault(Code.FILE_NOT_FOUND, f"The file {path} is empty.", "empty")
        if data.get("Checksum"):
            self._described({"Checksum": data["Checksum"]}, path, file.name)
        origin = "/".join(origins[0]) if origins and origins[0][-1] == steps_of(path)[-1] else ""
        filled = filled | {"FileSource": info.get("FileSource") or ""}
        return properties | {"FileSourceInfo": filled}, Upload((file,), origin=origin)

    def _collection(self, properties: Info, data: Record) -> tuple[Info, Upload]:
        """All files of a subfolder, or those that the dataset lists."""
        origins = origins_in([properties.get("FileCollectionPath")])
        folder = find(self._folder.folders, "folder", None if origins else data.get("Name"), origins)
        paths = self._folder.contents[folder]
        if infos := properties.get("FileSourceInfos"):
            within = PathIndex(paths)
            found = [
                (find(within, "file", info.get("Name"), origins_in([info.get("FileSource")])), info) for info in infos
            ]
        else:
            found = [(path, {}) for path in paths]
        described = [self._described(info, path, path.removeprefix(f"{folder}/")) for path, info in found]
        properties = properties | {
            "FileCollectionPath": properties.get("FileCollectionPath") or "",
            "FileSourceInfos": [info | {"FileSource": file.name} for info, file in described],
        }
        return properties, Upload(
            tuple(dict.fromkeys(file for _, file in described)), True, "/".join(origins[0]) if origins else ""
        )

    def _described(self, info: Info, path: str, name: str) -> tuple[Info, DataFile]:
        given = str(info.get("Checksum") or "").strip()
        algorithm = _algorithm(info.get("ChecksumAlgorithm"), given)
        try:
            size, checksum = self._folder.size_and_checksum(path, algorithm)
        except OSError as error:
            message = f"The file {path} cannot be read: {error.strerror or error}."
            raise FileFault(Code.FILE_NOT_FOUND, message, "unreadable") from None
        label = algorithm.upper().replace("SHA", "SHA-")
        if given and given.lower() != checksum:
            message = f"The manifest gives the checksum {excerpt(given, 130)}, but the {label} of {path} is {checksum}."
            raise FileFault(Code.CHECKSUM_MISMATCH, message, "differs")
        facts = {"FileSize": str(size), "Checksum": checksum, "ChecksumAlgorithm": label}
        return info | facts, DataFile(path, name, size, checksum, algorithm)


def _algorithm(named: Any, checksum: str) -> str:
    """If the dataset names no algorithm, the length of its checksum tells which it is."""
    if not named:
        return next((name for name, digits in _ALGORITHMS.items() if digits == len(checksum)), "md5")
    if (name := str(named).strip().lower().replace("-", "").replace("_", "")) in _ALGORITHMS:
        return name
    message = f"The checksum algorithm {excerpt(named)} cannot be checked."
    raise FileFault(
        Code.CHECKSUM_MISMATCH, message, "algorithm", "Use MD5, SHA-1, SHA-256 or SHA-512, or leave it out."
    )


def _needs_files(draft: Draft) -> bool:
    """False for a malformed dataset too, since the schema check explains what is wrong with it."""
    kind, data = draft.record.get("kind"), draft.record.get("data")
    if not (draft.checkable and isinstance(kind, str) and describes_files(kind) and isinstance(data, dict)):
        return False
    properties = data.get("DatasetProperties") or {}
    infos = member(properties, "FileSourceInfos") or []
    parts = [properties, member(properties, "FileSourceInfo") or {}, *(infos if isinstance(infos, list) else [None])]
    return all(isinstance(part, dict) for part in parts)


def _weight_of(item: _Started | None) -> int:
    return max(len(item.draft.text), LEAST_BYTES_COUNTED) if item else 0


def _awaited(started: _Started) -> Draft:
    if started.attaching:
        started.attaching.result()
    return started.draft
