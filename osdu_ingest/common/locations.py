"""Local paths and object-store URLs behind pathlib's one interface."""

import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import IO, cast

from osdu_ingest.errors import UsageError

_STANDARD_STREAMS = {"/dev/stdout": 1, "/dev/stderr": 2}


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


def descriptor_of(location: str | Path) -> int | None:
    """The open file that a name such as /dev/stdout or /dev/fd/3 stands for, or None for any other name."""
    numbered = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d{1,9})", str(location))
    return int(numbered[1]) if numbered else _STANDARD_STREAMS.get(str(location))


def is_stream(path: Path) -> bool:
    """Whether it is a pipe, a device or an open file, which can be written to but never replaced or renamed."""
    return is_local(path) and path.exists() and (descriptor_of(path) is not None or not path.is_file())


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
    """Clears the store's cache for a file. If it was replaced, adlfs would otherwise read it only to its old size."""
    if not is_local(path):
        for each in (path, path.parent):
            each.fs.invalidate_cache(each.path.rstrip("/"))  # type: ignore[attr-defined]
    return path


def cause_of(error: Exception) -> str:
    """A few words on why a file cannot be used. A store's own text is left out, as it may hold credentials."""
    number = error.errno if isinstance(error, OSError) else None
    return os.strerror(number) if isinstance(number, int) and number else type(error).__name__


def open_locally(path: Path) -> IO[bytes]:
    """Open for many small reads, which an object store would answer one request at a time."""
    if is_local(path):
        return path.open("rb")
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    with afresh(path).open("rb") as remote:
        shutil.copyfileobj(remote, copy, 8 * 2**20)
    copy.seek(0)
    return copy
