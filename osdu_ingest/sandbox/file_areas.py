"""The staging and persistent areas, on disk.

No file is changed in place, so a copy is a hard link. A blob that was sent in blocks is a folder of its blocks, which
saves joining them.
"""

import hashlib
import os
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from osdu_ingest.sandbox.settings import Settings


class FileAreas:
    """Keeps the bytes beside the database, or in a temporary folder. Neither is made before it is needed."""

    def __init__(self, settings: Settings, database: str | Path | None) -> None:
        self._settings = settings
        self._folder = Path(f"{database}.files").absolute() if database else None

    @cached_property
    def _root(self) -> Path:
        root = self._folder or Path(tempfile.mkdtemp(prefix="osdu-sandbox-"))
        if not self._folder:
            weakref.finalize(self, shutil.rmtree, root, ignore_errors=True)
        # A sandbox that was killed leaves its unfinished uploads behind.
        remove(root / "incoming")
        for area in ("incoming", "staging", "persistent"):
            (root / area).mkdir(parents=True, exist_ok=True)
        return root

    def scratch(self) -> Path:
        return self._root / f"incoming/{uuid.uuid4().hex}"

    def staged(self, source: str) -> Path:
        if self._settings.provider == "AWS_S3":
            return self.persistent(source)
        return self._root / f"staging/{_file_name(source)}"

    def persistent(self, source: str) -> Path:
        return self._root / f"persistent/{_file_name(source)}"

    def uncommitted(self, source: str) -> Path:
        """The folder for the blocks of a file."""
        return self._root / f"staging/{_file_name(source)}.blocks"

    def clear_staging(self) -> None:
        for path in (self._root / "staging").iterdir():
            remove(path)

    def persist(self, source: str) -> bool:
        if parts := parts_of(self.staged(source)):
            link_parts(parts, self.persistent(source))
        return bool(parts)


def collection_key(path: str) -> str:
    """Keeps a collection apart from a single file with the same source."""
    return f"collection\0{path.strip('/')}"


def members_of(collection: Path) -> dict[str, Path]:
    return {path.relative_to(collection).as_posix(): path for path in sorted(collection.rglob("*")) if path.is_file()}


def parts_of(blob: Path) -> list[Path]:
    """Empty if there is no such blob."""
    if blob.is_file():
        return [blob]
    return sorted(blob.iterdir()) if blob.is_dir() else []


def link_parts(parts: Sequence[Path], blob: Path) -> None:
    remove(blob)
    if not parts:
        blob.touch()
    elif len(parts) == 1:
        os.link(parts[0], blob)
    else:
        blob.mkdir()
        for number, part in enumerate(parts):
            os.link(part, blob / f"{number:05}")


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _file_name(source: str) -> str:
    """A record may hold any text as its source, so that text is never used as a path."""
    return hashlib.sha256(source.encode()).hexdigest()
