"""Writes files that are private, and that appear only when they are complete."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Self

from osdu_ingest.common.locations import descriptor_of, is_local, is_stream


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
    if is_stream(path):
        # Opening /dev/stdout again would empty a file that the shell has redirected it to.
        descriptor = descriptor_of(path)
        with open(path if descriptor is None else os.dup(descriptor), "wb") as file:
            yield file
        return
    if is_local(path):
        path = path.resolve()
    with Spool(path.parent) as spool:
        yield spool.file
        spool.publish(path.name, durable)
