"""What validation is asked to read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from osdu_ingest.inputs.data_folder import DataFolder
from osdu_ingest.inputs.sources import Source
from osdu_ingest.inputs.tables.options import TableOptions
from osdu_ingest.settings import LoadOptions


class Intake(NamedTuple):
    """The sources of a load, or of one part of it, and all that decides which records they give."""

    sources: Sequence[Source]
    options: LoadOptions
    partition: str | None  # if None, ids may be in any partition
    files: DataFolder | None = None  # where the datasets' files are
    tables: TableOptions | None = None

    @property
    def option_values(self) -> dict[str, Any]:
        """Without the fields that a subclass of LoadOptions adds."""
        return self.options.model_dump(include=set(LoadOptions.model_fields))
