"""Reads the files of a load, and tells a fault of one file from an outage of its object store."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from osdu_ingest.common.locations import afresh, cause_of, is_local
from osdu_ingest.errors import PlatformError
from osdu_ingest.records.limits import MAX_FILE_BYTES, FileTooLarge, join_within_limit


def read_file(path: Path) -> bytes:
    """Raises OSError for a fault of this file, and PlatformError for an outage."""
    with _telling_outages(path, path.name):
        size = afresh(path).stat().st_size
        if size > MAX_FILE_BYTES:
            raise FileTooLarge
        with path.open("rb") as file:
            return (
                file.read() if size else join_within_limit(iter(partial(file.read, 2**20), b""))
            )  # a pipe has no size


def read_size_and_checksum(folder: Path, name: str, algorithm: str) -> tuple[int, str]:
    """For a file of any size. Raises the same errors as `read_file`."""
    with _telling_outages(folder, name), afresh(folder / name).open("rb") as file:
        digest = hashlib.new(algorithm, usedforsecurity=False)
        hashlib.file_digest(file, lambda: digest)
        return file.tell(), digest.hexdigest()


@contextmanager
def _telling_outages(location: Path, name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each store's library has errors of its own
        if is_local(location) or isinstance(error, FileNotFoundError | PermissionError | FileTooLarge):
            raise
        raise PlatformError(f"The object store failed while {name} was read ({cause_of(error)}).") from None
