"""The folder of files that datasets describe. Nothing outside it is ever listed or read."""

import hashlib
import os
import re
import threading
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

from osdu_ingest.common.locations import afresh, is_inside, is_local, locate
from osdu_ingest.errors import PlatformError, UsageError

_LEFT_BY_FILE_BROWSERS = (".DS_Store", "Thumbs.db")


def steps_of(address: str) -> list[str]:
    """The folders and the name in a path or URL of any system."""
    address = address.strip()
    if address.startswith(("http://", "https://")):
        address = unquote(urlsplit(address.replace("[", "%5B").replace("]", "%5D")).path)
    # macOS spells accented letters in file names with two code points.
    return [step for step in re.split(r"[/\\]", unicodedata.normalize("NFC", address)) if step not in ("", ".")]


class PathIndex:
    """Finds paths by how they end."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_ending: dict[str, list[str]] = {}
        for path in paths:
            steps = steps_of(path)
            for start in range(len(steps)):
                self._by_ending.setdefault("/".join(steps[start:]), []).append(path)

    def ending_in(self, steps: list[str]) -> list[str]:
        return self._by_ending.get("/".join(steps), [])

    def best_for(self, steps: list[str]) -> list[str]:
        """The paths that share the longest ending with these steps."""
        found: list[str] = []
        for start in reversed(range(len(steps))):
            if not (longer := self.ending_in(steps[start:])):
                break
            found = longer
        return found

    @cached_property
    def by_folded_ending(self) -> dict[str, str]:
        return {ending.casefold(): paths[0] for ending, paths in self._by_ending.items()}


class DataFolder:
    """Lists the folder once, and gives paths relative to it. Any thread may use it."""

    def __init__(self, location: str | Path, within: Iterable[str] = ("",)) -> None:
        """Only the subfolders that `within` names are searched."""
        self.path = locate(location)
        try:
            paths = sorted(path for name in within for path in self._listing(self.path / name))
        except Exception as error:  # each store's library has errors of its own
            if isinstance(error, FileNotFoundError | NotADirectoryError | PermissionError):
                raise UsageError(f"The folder of files {self.path} cannot be opened ({_cause(error)}).") from None
            raise PlatformError(f"The folder of files could not be listed ({_cause(error)}).") from None
        self.files = PathIndex(paths)
        self._paths = paths
        self._checksums: dict[tuple[str, str], tuple[int, str]] = {}
        self._locks: dict[str, threading.Lock] = {}

    @cached_property
    def contents(self) -> dict[str, list[str]]:
        """The files in and below each subfolder."""
        contents: dict[str, list[str]] = {}
        for path in self._paths:
            steps = path.split("/")
            for depth in range(1, len(steps)) if steps[-1] not in _LEFT_BY_FILE_BROWSERS else ():
                contents.setdefault("/".join(steps[:depth]), []).append(path)
        return contents

    @cached_property
    def folders(self) -> PathIndex:
        return PathIndex(self.contents)

    def size_and_checksum(self, path: str, algorithm: str) -> tuple[int, str]:
        """Raises OSError for a fault of this file, and PlatformError for an outage."""
        with self._locks.setdefault(path, threading.Lock()):
            if (path, algorithm) not in self._checksums:
                self._checksums[path, algorithm] = self._read(path, algorithm)
        return self._checksums[path, algorithm]

    def _read(self, path: str, algorithm: str) -> tuple[int, str]:
        if is_local(self.path) and not is_inside(self.path, self.path / path):
            raise PermissionError("it is a link that leads outside the folder")
        try:
            with afresh(self.path / path).open("rb") as file:
                digest = hashlib.new(algorithm, usedforsecurity=False)
                hashlib.file_digest(file, lambda: digest)
                return file.tell(), digest.hexdigest()
        except Exception as error:  # each store's library has errors of its own
            if is_local(self.path) or isinstance(error, FileNotFoundError | PermissionError):
                raise
            raise PlatformError(f"The object store failed while {path} was read ({_cause(error)}).") from None

    def _listing(self, start: Path) -> Iterator[str]:
        if not is_local(self.path):
            store, top, below = self.path.fs, self.path.path.rstrip("/"), start.path.rstrip("/")  # type: ignore[attr-defined]
            store.invalidate_cache()
            store.info(below)
            yield from (path.removeprefix(f"{top}/") for path in store.find(below) if not path.endswith("/"))
            return
        os.scandir(start).close()  # a walk would pass over a folder that is not there
        for folder, _, names in os.walk(start):
            for path in (Path(folder, name) for name in names):
                if path.is_file() and (not path.is_symlink() or is_inside(start, path)):
                    relative = path.relative_to(self.path).as_posix()
                    if relative == relative.encode(errors="replace").decode():  # no manifest can name any other
                        yield relative


def _cause(error: Exception) -> str:
    return getattr(error, "strerror", None) or type(error).__name__
