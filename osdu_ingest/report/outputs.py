"""The files that a load writes for its user. They are checked first: after the load it would be too late."""

import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from osdu_ingest.common.locations import cause_of, is_local, is_stream, locate, real_path
from osdu_ingest.common.writing import write_atomically
from osdu_ingest.errors import UsageError


def check_outputs(outputs: Iterable[str | Path | None], inputs: Iterable[Path]) -> None:
    """Raises UsageError unless each can be written without replacing an input or another output."""
    taken: dict[object, Path] = {}
    for path in (locate(output) for output in outputs if output is not None):
        if not _check_writable(path):
            continue
        for identity in _identities(path):
            if identity in taken:
                raise UsageError(f"{path} is given for two outputs, so one would be lost. Give each its own file.")
            taken[identity] = path
    for path in taken.values():
        if outer := next((taken[name] for name in map(real_path, path.parents) if name in taken), None):
            raise UsageError(f"{outer} cannot be both an output and the folder of {path}.")
    for path in inputs if any(output.exists() for output in taken.values()) else ():
        if output := next((taken[identity] for identity in _identities(path) if identity in taken), None):
            raise UsageError(
                f"{output} is an input of this command, so it cannot be an output too. Name another file. "
                "If an earlier run wrote it into a source folder, move it out, and write outputs outside that folder."
            )


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Whether it is the same file as one of the others, under whatever name."""
    identities = set(_identities(path))
    return any(not identities.isdisjoint(_identities(other)) for other in others)


def _identities(path: Path) -> Iterator[object]:
    yield real_path(path)
    if is_local(path):
        with suppress(OSError):  # one file may have several names, such as where case makes no difference
            status = path.stat()
            yield status.st_dev, status.st_ino


def _check_writable(path: Path) -> bool:
    """False for a pipe or a device, which any number of outputs may share."""
    try:
        if path.is_dir():
            raise UsageError(f"{path} is a folder, but an output must be a file. Add a file name.")
        if not is_local(path):
            probe = path.with_name(f".probe-{uuid.uuid4().hex}")
            with write_atomically(probe):
                pass
            with suppress(PermissionError):  # a store may let us add files but not remove them
                probe.unlink()
            return True
        with suppress(FileNotFoundError):
            path.stat()  # raises for links that form a loop
        if is_stream(path):
            return False
        folder = next(parent for parent in Path(real_path(path)).parents if parent.exists())
        tempfile.TemporaryFile(dir=folder).close()
    except UsageError:
        raise
    except Exception as error:  # each store's library has errors of its own
        raise UsageError(
            f"{path} cannot be an output, since nothing can be written there ({cause_of(error)})."
        ) from None
    return True
