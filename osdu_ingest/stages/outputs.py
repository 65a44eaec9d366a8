"""The files that one command writes for its user, from before it starts until it has written them.

The command line uses this before anything else, so whatever is slow to import is imported where it is needed.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from osdu_ingest.common.locations import cause_of, is_inside, is_local, locate
from osdu_ingest.errors import IngestError, UsageError
from osdu_ingest.report import earlier_outputs
from osdu_ingest.report.outputs import check_outputs, is_among

if TYPE_CHECKING:
    from osdu_ingest.inputs.sources import Source
    from osdu_ingest.report.model import Report

Location = str | Path

_log = logging.getLogger(__name__)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C came after the input had been read. The report says how far the run got."""

    def __init__(self, report: "Report") -> None:
        self.report = report


class OutputError(IngestError):
    """The load ran, as the report says, but a file that was asked for could not be written afterwards."""

    def __init__(self, message: str, report: "Report") -> None:
        super().__init__(message)
        self.report = report


class Outputs:
    """The files that the user asked for. Creating it moves away the earlier outputs that have their names.

    `inputs` is all that the user named to be read, checked or not. No file that it leads to is moved.
    """

    def __init__(
        self,
        reports: Location | Sequence[Location],
        rejected: Location | None = None,
        resolved: Location | None = None,
        inputs: Sequence[object] = (),
    ) -> None:
        self.reports = list(reports) if isinstance(reports, Sequence) and not isinstance(reports, str) else [reports]
        self.rejected, self.resolved = rejected or None, resolved or None
        self.moved: dict[Path, Path] = {}  # where each earlier output is now
        self.faults: list[str] = []
        self._named = list(_paths(inputs))
        for path in _paths(self.reports):
            self._set_aside(path, may_hold_records=False)
        for path in _paths([self.rejected, self.resolved]):
            # If no input is named, a manifest here is more likely the forgotten source than an earlier output.
            self._set_aside(path, may_hold_records=bool(inputs))

    def check(self, input_files: Iterable[Path] = ()) -> None:
        """Raises UsageError unless each output can be written without replacing an input or another output."""
        check_outputs([*self.reports, self.rejected, self.resolved], input_files)
        if self.faults:
            raise UsageError("\n".join(self.faults))

    def write(self, location: Location, write: Callable[[Path], None]) -> None:
        """A fault is only noted, so that it costs neither the other outputs nor the news of what the load did."""
        try:
            earlier_outputs.keep_if_present(path := locate(location))
            write(path)
        except Exception as error:  # each store's library has errors of its own
            self.faults.append(f"{location} could not be written: {cause_of(error)}.")
            return
        earlier_outputs.mark_as_unedited(path)
        if not self._reads_previous(path):
            earlier_outputs.remove_previous(path)
        if location not in self.reports:
            self._warn_if_it_will_be_read(path)

    def deliver(self, report: "Report", interrupted: bool = False, file_format: str | None = None) -> "Report":
        """Write the reports. Raises Interrupted, or OutputError if any output could not be written."""
        from osdu_ingest.report.files import write_report

        for location in self.reports:
            self.write(location, partial(write_report, report, file_format=file_format))
        if interrupted:
            for fault in self.faults:
                _log.warning("%s", fault)
            raise Interrupted(report)
        if self.faults:
            raise OutputError("\n".join(self.faults), report)
        return report

    def _set_aside(self, path: Path, may_hold_records: bool) -> None:
        try:
            if earlier_outputs.looks_like_report(path):
                is_stale = not is_among(path, self._named)
            else:
                is_output = may_hold_records and earlier_outputs.looks_like_records(path)
                is_stale = (is_output or earlier_outputs.is_unedited(path)) and not self._may_read(path)
        except Exception:  # the place cannot be reached, which `check` explains
            return
        try:
            if is_stale:
                self.moved[path] = earlier_outputs.set_aside(path, self._reads_previous(path))
        except Exception as error:  # each store's library has errors of its own
            self.faults.append(
                f"{path} is from an earlier run, and could not be moved away: {cause_of(error)}. "
                "Close it if another program has it open, or name another file."
            )

    def _warn_if_it_will_be_read(self, path: Path) -> None:
        folders = [named for named in self._named if is_local(named) and is_inside(named, path)]
        if folders and is_among(path, _local_files_of(folders)):
            _log.warning("%s is in the input folder %s. Move it out, or the next run will read it.", path, folders[0])

    def _reads_previous(self, path: Path) -> bool:
        return is_among(earlier_outputs.previous_of(path), self._named)

    def _may_read(self, path: Path) -> bool:
        # Listing an object store is slow, and it has no links that could lead out of a folder.
        in_store = any(is_inside(named, path) for named in self._named if not is_local(named))
        return in_store or is_among(path, self._local_input_files)

    @cached_property
    def _local_input_files(self) -> list[Path]:
        return _local_files_of(self._named)


def files_of(sources: Iterable["Source"]) -> Iterator[Path]:
    """A report that a run left in a folder of manifests is no input."""
    for source in sources:
        if not (source.in_folder and earlier_outputs.is_json_report(source.paths[0])):
            yield from source.paths


def _local_files_of(inputs: Iterable[Path]) -> list[Path]:
    from osdu_ingest.inputs.sources import find_sources
    from osdu_ingest.inputs.tables.options import TableOptions

    found = (named for named in inputs if is_local(named) and (named.is_dir() or named.is_file()))
    return list(files_of(find_sources(found, tables=TableOptions())))


def _paths(locations: Iterable[object]) -> Iterator[Path]:
    """Parsed JSON, URLs and faulty locations are passed over. The command reports the faults when it gets to them."""
    for location in locations:
        if isinstance(location, str) and (not location or location.startswith(("http://", "https://"))):
            continue
        if isinstance(location, str | Path) or hasattr(location, "fs"):
            with suppress(UsageError):
                yield locate(location)  # type: ignore[arg-type]
