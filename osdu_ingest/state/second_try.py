"""A note in the work folder that a save task has looked at the input afresh, as each later attempt then does too."""

from collections.abc import Sequence

import msgspec

from osdu_ingest.common.json_text import encode
from osdu_ingest.common.locations import afresh
from osdu_ingest.common.writing import write_atomically
from osdu_ingest.state.work_folder import WorkFolder, name_of


class SecondTry:
    """Belongs to the parts that the validating tasks wrote. It names the parts that have taken their place."""

    def __init__(self, work: WorkFolder, first_parts: Sequence[str]) -> None:
        self._path, self._first_parts = work.path / f"{name_of(first_parts)}.second-try.json", list(first_parts)

    @property
    def is_due(self) -> bool:
        return afresh(self._path).exists()

    @property
    def parts(self) -> list[str]:
        return msgspec.json.decode(self._path.read_bytes(), type=list[str]) if self.is_due else self._first_parts

    def note(self, parts: Sequence[str]) -> None:
        with write_atomically(self._path) as file:
            file.write(encode(parts))

    def cancel(self) -> None:
        if self.is_due:
            self._path.unlink()
