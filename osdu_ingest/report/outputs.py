"""The files that a load writes for its user. They are checked first: after the load it would be too late."""

import re
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from osdu_ingest.common.locations import is_local, locate, real_path
from osdu_ingest.common.writing import write_atomically
from osdu_ingest.errors import UsageError

_START_OF_A_REPORT = re.compile(rb'\{\s*"format":\s*\d+,\s*"status":')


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
            raise UsageError(f"{output} is an input of this command, so write to another file.")


def is_report(path: Path) -> bool:
    """Whether the file is a JSON report, such as the last run may have left in a folder of manifests."""
    with suppress(OSError), path.open("rb") as file:
        return _START_OF_A_REPORT.match(file.read(100)) is not None
    return False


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
            raise UsageError(f"{path} is a folder; name a file.")
        if not is_local(path):
            probe = path.with_name(f".probe-{uuid.uuid4().hex}")
            with write_atomically(probe):
                pass
            with suppress(PermissionError):  # a store may let us add files but not remove them
                probe.unlink()
            return True
        with suppress(FileNotFoundError):
            path.stat()
            if not path.is_file():
                return False
        folder = next(parent for parent in Path(real_path(path)).parents if parent.exists())
        tempfile.TemporaryFile(dir=folder).close()
    except UsageError:
        raise
    except Exception as error:  # each store's library has errors of its own
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise UsageError(f"{path} cannot be an output, since nothing can be written there ({cause}).") from None
    return True
