"""Reads a file for an upload, and makes sure that it is still the one that validation read."""

import hashlib
import os
from collections.abc import Generator
from pathlib import Path
from typing import IO, Any

from osdu_ingest.common.locations import afresh, cause_of, is_local, locate, real_path
from osdu_ingest.errors import UploadFailed
from osdu_ingest.records.files import DataFile

PIECE_BYTES = 2**20


def checked_pieces(folder: Path, file: DataFile) -> Generator[bytes, None, None]:
    """Gives the file in pieces. The last is held back if the checksum is wrong, so that upload never completes."""
    digest, left = hashlib.new(file.algorithm, usedforsecurity=False), file.size
    try:
        with _open(folder, file) as stream:
            while True:
                wanted = min(PIECE_BYTES, left)
                left -= wanted
                piece = stream.read(wanted if left else wanted + 1)  # one more byte shows that the file has grown
                digest.update(piece)
                if len(piece) != wanted or (not left and digest.hexdigest() != file.checksum):
                    raise UploadFailed(f"The file {file.path} has changed since it was checked.")
                yield piece
                del piece  # or two would be held while the next is read
                if not left:
                    return
    except UploadFailed:
        raise
    except FileNotFoundError:
        raise UploadFailed(f"The file {file.path} is no longer there.") from None
    except Exception as error:  # each object store's library has errors of its own
        raise UploadFailed(f"The file {file.path} cannot be read ({cause_of(error)}).") from None


def _open(folder: Path, file: DataFile) -> IO[bytes]:
    if not is_local(folder):
        # Reading ahead would hold up to 50 MB for each open file.
        remote: Any = afresh(folder / file.path)
        stream: IO[bytes] = remote.open("rb", cache_type="none")
        return stream
    root = Path(real_path(locate(folder)))
    path = Path(os.path.realpath(root / file.path, strict=True))
    if not path.is_relative_to(root):
        raise UploadFailed(f"The file {file.path} is now a link that leads outside the folder of files.")
    if not path.is_file():  # opening a pipe would wait for ever
        raise UploadFailed(f"The file {file.path} is no longer an ordinary file.")
    return path.open("rb")
