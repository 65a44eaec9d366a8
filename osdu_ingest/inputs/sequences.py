"""OSDU's sequence files, which list manifests in the order in which to load them."""

from pathlib import Path

import msgspec

from osdu_ingest.common.json_text import to_utf8
from osdu_ingest.common.locations import is_inside, is_local
from osdu_ingest.inputs.reading import read_file


class _SequenceItem(msgspec.Struct):
    file_name: str = msgspec.field(name="FileName")


def names_in_sequence(path: Path) -> list[str] | None:
    """None if the file is not a sequence file."""
    if "sequence" not in path.name.lower():
        return None
    try:
        return [item.file_name for item in msgspec.json.decode(to_utf8(read_file(path)), type=list[_SequenceItem])]
    except (OSError, ValueError, RecursionError):
        return None


def listed_path(sequence: Path, file_name: str, root: Path | None) -> Path:
    """OSDU's own sequence files give paths from the top of their repository, so each folder upwards is tried."""
    relative = file_name.replace("\\", "/")
    start = sequence.absolute() if is_local(sequence) and not root else sequence
    folders = [folder for folder in start.parents if not root or is_inside(root, folder)]
    found = next((folder / relative for folder in folders if (folder / relative).exists()), None)
    return found or sequence.parent / relative
