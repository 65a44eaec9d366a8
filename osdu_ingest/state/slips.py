"""Small work files that many tasks add side by side."""

import uuid
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from osdu_ingest.common.json_text import encode
from osdu_ingest.common.locations import entries_of
from osdu_ingest.common.threads import Pool
from osdu_ingest.common.writing import write_atomically
from osdu_ingest.state.work_folder import WorkFolder

Content = TypeVar("Content")

_READ_AT_ONCE = 16


class Slips(Generic[Content]):
    """Each is a file of its own, since an object store can neither append nor lock."""

    def __init__(self, work: WorkFolder, subject: str, content: type[Content]) -> None:
        self._folder, self._ending, self._decoder = work.path, f".{subject}.json", msgspec.json.Decoder(content)

    def add(self, content: Content) -> None:
        with write_atomically(self._folder / f"{uuid.uuid4().hex}{self._ending}") as file:
            file.write(encode(content))

    def read(self) -> list[Content]:
        """In no order."""
        with Pool(_READ_AT_ONCE) as pool:
            return list(pool.map(lambda path: self._decoder.decode(path.read_bytes()), self._paths()))

    def clear(self) -> None:
        for path in self._paths():
            path.unlink()

    def _paths(self) -> list[Path]:
        return [path for path in entries_of(self._folder) if path.name.endswith(self._ending)]
