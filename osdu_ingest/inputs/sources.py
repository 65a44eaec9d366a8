"""Turns what the user names (files, folders, sequence files, URLs) into the files of a load."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import Any, cast

import msgspec

from osdu_ingest.common.locations import is_inside, is_local, locate, real_path
from osdu_ingest.errors import UsageError
from osdu_ingest.inputs.readers import readers_by_suffix
from osdu_ingest.inputs.reading import read_file
from osdu_ingest.inputs.sequences import listed_path, names_in_sequence
from osdu_ingest.inputs.tables.cells import TABLE_SUFFIXES
from osdu_ingest.inputs.tables.options import TableOptions

Input = str | Path | dict[str, Any] | list[Any]
"""A file, folder or URL, or parsed JSON: a manifest, a record, or a list of either."""


@dataclass(frozen=True)
class Source:
    """One file of a load, not yet read."""

    name: str  # as findings cite it; never holds a secret
    read: Callable[[], bytes]  # raises OSError for a fault of this file, PlatformError for an outage
    size: int = 0
    in_folder: bool = False  # then JSON without records is ignored rather than rejected
    ignored_because: str = ""
    paths: tuple[Path, ...] = ()  # the file, and the sequence file that listed it
    inline: bool = False
    tables: TableOptions | None = None  # for a table that is not read as the load's others are

    @property
    def location(self) -> str | None:
        """Identifies the file across runs, however it was named. None for JSON that came inline."""
        if self.paths:
            return real_path(self.paths[0]).encode(errors="replace").decode()
        return None if self.inline else self.name

    @classmethod
    def of_value(cls, name: str, value: object) -> "Source":
        """For JSON that is already parsed. Unlike msgspec, `json` keeps a NaN, so validation can refuse it."""
        try:
            content = json.dumps(value, separators=(",", ":")).encode()
        except (TypeError, ValueError, RecursionError) as error:
            raise UsageError(f"{name} is neither a path nor JSON: {error}.") from None
        return cls(name, lambda: content, len(content), inline=True)


class ListedFile(msgspec.Struct, array_like=True):
    """A source that was found under a root, in a form that another process can open."""

    name: str
    size: int
    in_folder: bool
    ignored_because: str

    @classmethod
    def of(cls, source: Source) -> "ListedFile":
        return cls(source.name, source.size, source.in_folder, source.ignored_because)

    def under(self, root: Path) -> Source:
        def read() -> bytes:
            _require_inside(root, root / self.name, self.name)  # a link may have changed since the listing
            return read_file(root / self.name)

        return Source(self.name, read, self.size, self.in_folder, self.ignored_because, (root / self.name,))


def find_sources(
    inputs: Iterable[Input | Source],
    download: Callable[[str], Source] | None = None,
    root: Path | None = None,
    tables: TableOptions | None = None,
) -> list[Source]:
    """Lists each file once, in the order given. A folder's files are sorted by name.

    With `root`, locations and the sources' names are relative to it, and nothing outside it is read. Tables in a
    folder are ignored unless `tables` says how to read them.
    """
    finder = _Finder(root, tables)
    sources: list[Source] = []
    for number, location in enumerate(inputs, 1):
        if isinstance(location, Source):
            sources.append(location)
        elif not isinstance(location, str | PurePath) and not hasattr(location, "fs"):
            sources.append(Source.of_value(f"input-{number}", location))
        elif download and isinstance(location, str) and is_url(location):
            sources.append(download(location))
        else:
            sources += finder.named(_under(root, str(location)) if root else locate(cast(Path, location)))
    return sources


def is_table(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in TABLE_SUFFIXES


def is_url(location: str) -> bool:
    return location.startswith(("http://", "https://"))


class _Finder:
    def __init__(self, root: Path | None, tables: TableOptions | None) -> None:
        self._root, self._tables = root, tables
        self._map = real_path(tables.map_file) if tables and tables.map_file else None
        self._seen: set[str] = set()

    def named(self, path: Path) -> Iterator[Source]:
        if path.is_dir():
            yield from self._folder(path)
        elif not path.exists() and not (is_local(path) and path.is_symlink()):
            raise UsageError(f"{self._name(path)} does not exist.")
        elif (listed := names_in_sequence(path)) is not None:
            for file_name in listed:
                yield from self._file(listed_path(path, file_name, self._root), listed_in=(path,))
        else:
            yield from self._file(path)

    def _folder(self, folder: Path) -> Iterator[Source]:
        if not self._is_new(folder):
            return
        try:
            paths = sorted(folder.iterdir(), key=str)
        except OSError as error:
            yield Source(self._name(folder), partial(_raise, error))
            return
        for path in paths:
            if path.name.startswith("."):
                yield Source(self._name(path), bytes, ignored_because="hidden")
            elif path.is_dir():
                yield from self._folder(path)
            elif reason := self._reason_to_ignore(path):
                yield Source(self._name(path), bytes, ignored_because=reason)
            else:
                yield from self._file(path, in_folder=True)

    def _reason_to_ignore(self, path: Path) -> str:
        if self._map and real_path(path) == self._map:
            return "the map"
        if not is_table(path.name):
            return "" if path.suffix.lower() in readers_by_suffix() else "not a .json file"
        if path.name.startswith("~$"):
            return "Excel's lock file"
        return "" if self._tables else "a table, which needs --map or --kind"

    def _file(self, path: Path, in_folder: bool = False, listed_in: tuple[Path, ...] = ()) -> Iterator[Source]:
        if not self._is_new(path):
            return
        exists = path.exists()
        if in_folder and exists and not path.is_file():  # reading a pipe that nobody writes to would never end
            yield Source(self._name(path), bytes, ignored_because="not a regular file")
        else:
            size = path.stat().st_size if exists else 0
            yield Source(self._name(path), partial(read_file, path), size, in_folder, paths=(path, *listed_in))

    def _is_new(self, path: Path) -> bool:
        if self._root:
            _require_inside(self._root, path, self._name(path))
        identity = real_path(path)
        new = identity not in self._seen
        self._seen.add(identity)
        return new

    def _name(self, path: Path) -> str:
        name = str(path).removeprefix(f"{str(self._root).rstrip('/')}/") if self._root else str(path)
        return name.encode(errors="replace").decode()


def _under(root: Path, name: str) -> Path:
    relative = PurePosixPath(name)
    if relative.is_absolute() or ".." in relative.parts or "://" in name:
        raise UsageError(f"{name!r} is not a path under the landing root.")
    return root.joinpath(*relative.parts)


def _require_inside(root: Path, path: Path, name: str) -> None:
    if not is_inside(root, path):
        raise UsageError(f"{name} leads outside the landing root.")


def _raise(error: OSError) -> bytes:
    raise error
