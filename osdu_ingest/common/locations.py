"""Local paths and object-store URLs behind pathlib's one interface."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Self, cast

from osdu_ingest.errors import UsageError


def locate(location: str | Path) -> Path:
    """A Path for anything local; for `s3://` and its like, a UPath. A UPath or ObjectStoragePath passes through."""
    if not isinstance(location, str):
        return Path(getattr(location, "path", location)) if is_local(location) else location
    if "://" not in location:
        return Path(location)
    from upath import UPath  # fsspec is slow to import and most loads are local

    try:
        return locate(cast(Path, UPath(location)))
    except (ImportError, ValueError) as error:
        raise UsageError(f"Cannot open {location.partition('://')[0]}:// locations: {error}") from None


def is_local(path: Path) -> bool:
    return getattr(path, "protocol", "") in ("", "file", "local")


def real_path(path: Path) -> str:
    """With every link followed. Unlike Path.resolve, it does not raise for links that form a loop."""
    return os.path.realpath(path) if is_local(path) else str(path.resolve())


def is_inside(root: Path, path: Path) -> bool:
    return f"{real_path(path)}/".startswith(f"{real_path(root).rstrip('/')}/")


def entries_of(folder: Path) -> list[Path]:
    """Empty if there is no such folder. Any other fault is raised, where an object store's `exists` would hide it."""
    try:
        if not is_local(folder):
            folder.fs.invalidate_cache(folder.path)  # type: ignore[attr-defined]
            folder.stat()
        return list(folder.iterdir())
    except FileNotFoundError:
        return []


def afresh(path: Path) -> Path:
    """For reading a file that may have been replaced. adlfs would cut it off at the size that a listing once gave."""
    if not is_local(path):
        for each in (path, path.parent):
            each.fs.invalidate_cache(each.path.rstrip("/"))  # type: ignore[attr-defined]
    return path


def make_private_folder(folder: Path) -> None:
    if is_local(folder) and not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


class Spool:
    """A private file that appears under its name only when complete."""

    def __init__(self, folder: Path) -> None:
        make_private_folder(folder)
        self._folder = folder
        handle, self._temporary = tempfile.mkstemp(prefix=".partial-", dir=folder if is_local(folder) else None)
        self.file = os.fdopen(handle, "w+b", buffering=2**20)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.file.close()  # fails on a full disk, just when the space is needed back
        finally:
            Path(self._temporary).unlink(missing_ok=True)

    def publish(self, name: str, durable: bool = False) -> None:
        """A `durable` file outlasts a loss of power too."""
        self.file.flush()
        if is_local(self._folder):
            if durable:
                os.fsync(self.file.fileno())
            os.replace(self._temporary, self._folder / name)
            if durable and os.name == "posix":
                _sync_folder(self._folder)
            return
        # An object store has no rename, but shows an upload only once it has ended.
        target = self._folder / name
        target.fs.put_file(self._temporary, target.path)  # type: ignore[attr-defined]


def _sync_folder(folder: Path) -> None:
    handle = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems cannot, and need not
            os.fsync(handle)
    finally:
        os.close(handle)


@contextmanager
def write_atomically(path: Path, durable: bool = False) -> Iterator[IO[bytes]]:
    if is_local(path):
        if path.exists() and not path.is_file():  # such as /dev/stdout, which a rename would replace
            with path.open("wb") as file:
                yield file
            return
        path = path.resolve()
    with Spool(path.parent) as spool:
        yield spool.file
        spool.publish(path.name, durable)


def open_locally(path: Path) -> IO[bytes]:
    """Open for many small reads, which an object store would answer one request at a time."""
    if is_local(path):
        return path.open("rb")
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    with afresh(path).open("rb") as remote:
        shutil.copyfileobj(remote, copy, 8 * 2**20)
    copy.seek(0)
    return copy
