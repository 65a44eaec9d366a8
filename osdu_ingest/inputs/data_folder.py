"""The folder of files that datasets describe. Nothing outside it is ever listed or read."""

import os
import threading
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from osdu_ingest.common.locations import cause_of, is_inside, is_local, locate
from osdu_ingest.errors import PlatformError, UsageError
from osdu_ingest.inputs.path_index import PathIndex
from osdu_ingest.inputs.reading import read_size_and_checksum

_LEFT_BY_FILE_BROWSERS = (".DS_Store", "Thumbs.db")


class DataFolder:
    """Lists the folder once, and gives paths relative to it. Any thread may use it."""

    def __init__(self, location: str | Path, within: Iterable[str] = ("",)) -> None:
        """Only the subfolders that `within` names are searched."""
        self.path = locate(location)
        try:
            paths = sorted(path for name in within for path in self._listing(self.path / name))
        except Exception as error:  # each store's library has errors of its own
            if isinstance(error, FileNotFoundError | NotADirectoryError | PermissionError):
                raise UsageError(f"The folder of files {self.path} cannot be opened ({cause_of(error)}).") from None
            raise PlatformError(f"The folder of files could not be listed ({cause_of(error)}).") from None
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
        return read_size_and_checksum(self.path, path, algorithm)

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
                    if (
                        relative == relative.encode(errors="replace").decode()
                    ):  # a manifest cannot name a path that is not UTF-8
                        yield relative
