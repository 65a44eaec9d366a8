"""Moves a file out of an output's way, so that it neither passes for this run's nor is lost.

A file that is still as a run wrote it becomes NAME.previous, until a run writes NAME again. Any other file, such as
one with a user's corrections, becomes NAME.kept and is never removed.
"""

import logging
import os
import re
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

from osdu_ingest.common.locations import afresh, is_local, is_stream, real_path
from osdu_ingest.common.writing import write_atomically
from osdu_ingest.records.findings import FINDINGS_COLUMN

_log = logging.getLogger(__name__)

_START_BYTES = 4096
_JSON_REPORT = re.compile(rb'\{\s*"format":\s*\d+,\s*"status":')
_OTHER_REPORT = re.compile(
    rb"(?is:<!doctype html>.*<title>[^<]*OSDU)|(\xef\xbb\xbf)?outcome[,;]id[,;]kind[,;]|(.*\. )?[\d,]+ records?[:.]"
)
_RECORDS = re.compile(rb'(?s)(\xef\xbb\xbf)?(\s*[\[{].*"kind"|"?' + FINDINGS_COLUMN.encode() + rb")")
_MARK_NANOSECONDS = 10_000_000
_FINEST_NANOSECONDS = 100  # Windows keeps no finer times


def is_json_report(path: Path) -> bool:
    return _JSON_REPORT.match(_start_of(path)) is not None


def looks_like_report(path: Path) -> bool:
    start = _start_of(path)
    return bool(_JSON_REPORT.match(start) or _OTHER_REPORT.match(start))


def looks_like_records(path: Path) -> bool:
    return _RECORDS.match(_start_of(path)) is not None


def previous_of(path: Path) -> Path:
    return _with_ending(path, "previous")


def set_aside(path: Path, spare_previous: bool) -> Path:
    """Gives the new place of an earlier output."""
    previous = previous_of(path)
    # An object store keeps no mark, so its files count as unedited, or they would pile up.
    if spare_previous or (is_local(path) and not is_unedited(path)):
        return _keep(path)
    if is_local(path) and previous.exists() and not is_unedited(previous):
        _keep(previous)
    return _move(path, previous)


def keep_if_present(path: Path) -> None:
    """For a file that is about to be replaced, although it was not recognised as an earlier output."""
    if _start_of(path) and not is_unedited(path):
        _keep(path)


def remove_previous(path: Path) -> None:
    with suppress(OSError):
        if _is_local_file(path) and is_unedited(previous := previous_of(path)):
            previous.unlink()


def mark_as_unedited(path: Path) -> None:
    """The mark is in the last digits of the modification time, so any edit removes it and it needs no second file."""
    with suppress(OSError):  # without the mark, the file is only kept longer than it need be
        if _is_local_file(path):
            status = path.stat()
            marked = status.st_mtime_ns - (status.st_mtime_ns - _mark(status)) % _MARK_NANOSECONDS
            os.utime(path, ns=(status.st_atime_ns, marked))


def is_unedited(path: Path) -> bool:
    if is_json_report(path):
        return True
    return _is_local_file(path) and (status := path.stat()).st_mtime_ns % _MARK_NANOSECONDS == _mark(status)


def _is_local_file(path: Path) -> bool:
    return is_local(path) and path.is_file() and not is_stream(path)


def _mark(status: os.stat_result) -> int:
    """It is odd, so that a file system with coarser times never shows it by chance."""
    return (2 * status.st_size + 1) * _FINEST_NANOSECONDS % _MARK_NANOSECONDS


def _keep(path: Path) -> Path:
    names = (_with_ending(path, "kept" if number == 1 else f"kept-{number}") for number in count(1))
    kept = _move(path, next(name for name in names if not name.exists()))
    _log.warning("%s may hold changes of yours, so it was renamed to %s and not replaced.", path, kept.name)
    return kept


def _move(path: Path, target: Path) -> Path:
    if is_local(path):
        os.replace(real_path(path), target)  # a link stays, and later leads to the new output
        return target
    with afresh(path).open("rb") as earlier, write_atomically(target) as copy:
        shutil.copyfileobj(earlier, copy)
    try:
        path.unlink()
    except PermissionError:  # a store may let us write files but not remove them
        with write_atomically(path):
            pass
    return target


def _with_ending(path: Path, ending: str) -> Path:
    """The ending comes last, so that a load of the whole folder does not read the file."""
    file = Path(real_path(path)) if is_local(path) and path.is_symlink() else path
    return file.with_name(f"{file.name}.{ending}")


def _start_of(path: Path) -> bytes:
    with suppress(OSError):
        if afresh(path).is_file() and not is_stream(path):  # reading a pipe would take its content, or never end
            with path.open("rb") as file:
                return file.read(_START_BYTES)
    return b""
