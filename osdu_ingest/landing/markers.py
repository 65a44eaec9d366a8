"""Tells a delivery's own files from those that tools leave beside them."""

from pathlib import PurePosixPath

_PREFIXES = (".", "_")  # Hadoop and Spark count both as hidden
_SUFFIXES = (".done", ".ready", "_$folder$")


def is_marker(name: str) -> bool:
    """Whether a folder with nothing but this file is as good as empty."""
    own = PurePosixPath(name).name.lower()
    return own.startswith(_PREFIXES) or own.endswith(_SUFFIXES)
