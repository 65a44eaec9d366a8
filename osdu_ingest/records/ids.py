"""The forms of ids, kinds and references. Every other module asks here."""

import re
from functools import lru_cache

SURROGATE_PREFIX = "surrogate-key:"
MAX_ID_BYTES = 512

PARTITION = re.compile(r"[A-Za-z0-9_.-]+")
ID = re.compile(r"[\w.-]++:[\w.-]++:[\w.:%-]++", re.ASCII)
KIND = re.compile(r"[\w.-]++:[\w.-]++:[\w.-]++:\d++\.\d++\.\d++", re.ASCII)
_TYPED_ID = re.compile(r"[\w.-]++:(?=[\w.-]+?--[\w.-])[\w.-]++:[\w.:%-]++", re.ASCII)


def is_typed_id(text: str) -> bool:
    """Whether the text reads `partition:group--Type:key`. A reference does too."""
    return _TYPED_ID.fullmatch(text) is not None


def is_reference(text: str) -> bool:
    """Whether the text, as a whole, is `partition:group--Type:key:` with an optional version."""
    # Long text would fill the memory if it were remembered.
    return _is_reference(text) if len(text) <= MAX_ID_BYTES else _is_reference.__wrapped__(text)


@lru_cache(maxsize=8192)
def _is_reference(text: str) -> bool:
    record_id, _, version = text.rpartition(":")
    return (not version or _is_version(version)) and is_typed_id(record_id)


def as_reference(text: str, own_id: object) -> str | None:
    """The reference that this text in the record `own_id` makes, if any. In the same partition a bare id counts."""
    if text == own_id:
        return None
    if is_reference(text):
        return text
    in_partition = type(own_id) is str and text.partition(":")[0] == own_id.partition(":")[0]
    return reference_to(text) if in_partition and is_typed_id(text) else None


def split_reference(reference: str) -> tuple[str, int | None]:
    """The id and the version that a reference names."""
    record_id, _, version = reference.rpartition(":")
    return record_id, int(version) if version else None


def reference_to(record_id: str) -> str:
    """The reference to a record's latest version."""
    return f"{record_id}:"


def unversioned_target(reference: str) -> str | None:
    """The id that a reference names, unless it also names a version."""
    return reference[:-1] if reference[-1] == ":" else None


def parent_reference(entry: str) -> str | None:
    """An `ancestry.parents` entry as a reference, where a bare id is one without a version. None if malformed."""
    record_id, _, version = entry.rpartition(":")
    if (not version or _is_version(version)) and ID.fullmatch(record_id):
        return entry
    return reference_to(entry) if ID.fullmatch(entry) else None


def entity_type(kind: str) -> str:
    return kind.split(":")[2]


def type_name(record_id: str) -> str:
    """`Well` for `opendes:master-data--Well:1`."""
    return record_id.split(":")[1].rpartition("--")[2]


def _is_version(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) <= 64
