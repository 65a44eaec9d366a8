"""Finds the records in a file, whatever its shape, and leaves each one unparsed until its turn."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw

from osdu_ingest.jsontext import RepeatedKey, decode, encode, pointer
from osdu_ingest.sections import DATA_SECTIONS, SECTIONS

_TRIGGER_KEYS = ("executionContext", "execution_context")
_MAY_HOLD_RECORDS = re.compile(rb'"(?:data|acl|kind)"\s*:')


class Slot(NamedTuple):
    """One record's text and its place."""

    section: str
    position: int
    text: Raw
    stray: bool = False  # found outside any section that we know


@dataclass
class Document:
    manifests: list[list[Slot]] = field(default_factory=list)  # each is one scope of surrogate keys
    dataset_id: str | None = None  # set by a trigger body whose manifest is a reference


class _Key:
    """A key that equals no other, so that a repeated one survives parsing and can be refused."""

    def __init__(self, name: str) -> None:
        self.name = name


_decode_one_level = msgspec.json.Decoder(
    dict[_Key, Raw] | list[Raw] | str | float | bool | None, dec_hook=lambda _, name: _Key(name)
).decode


def open_document(name: str, text: bytes) -> Document:
    """Raises ValueError or RecursionError for text that is no sound JSON."""
    top = _one_level(text)
    if isinstance(top, str) and top.lstrip().startswith(("{", "[")):
        return open_document(name, top.encode())  # by reference, a manifest is often JSON inside a JSON string
    document = Document()
    _read_value(document, f"{name}#", top, Raw(text))
    return document


def _one_level(text: bytes | Raw) -> Any:
    value = _decode_one_level(text)
    if not isinstance(value, dict):
        return value
    members = {key.name: member for key, member in value.items()}
    if len(members) < len(value):
        raise RepeatedKey
    return members


def _read_value(document: Document, place: str, value: Any, text: Raw) -> None:
    if isinstance(value, list):
        _read_list(document, place, value)
    elif isinstance(value, dict) and not _read_container(document, place, value):
        slots = [Slot(place, -1, text)] if _is_record(_header(value)) else list(_strays(place, text, certain=True))
        if slots:
            document.manifests.append(slots)


def _read_list(document: Document, place: str, items: list[Raw]) -> None:
    known_before = len(document.manifests)
    loose: list[Slot] = []
    has_records = False
    for position, item in enumerate(items):
        value = _one_level(item)
        if isinstance(value, dict) and _read_container(document, f"{place}/{position}", value):
            continue
        is_record = isinstance(value, dict) and _is_record(_header(value))
        strays = [] if is_record else list(_strays(f"{place}/{position}", item, certain=True))
        loose += strays or [Slot(place, position, item)]
        has_records = has_records or is_record or bool(strays)
    # Beside records or manifests, an item that is neither is a broken record; alone, it is some other JSON.
    if loose and (has_records or len(document.manifests) > known_before):
        document.manifests.append(loose)


def _read_container(document: Document, place: str, members: dict[str, Raw]) -> bool:
    """Read a trigger body or a manifest. False if it is neither."""
    if trigger := next((key for key in _TRIGGER_KEYS if key in members), None):
        context = _one_level(members[trigger])
        if not isinstance(context, dict) or "manifest" not in context:
            return False
        manifest = _one_level(context["manifest"])
        if isinstance(manifest, str):
            document.dataset_id = manifest
        _read_value(document, place + pointer(trigger, "manifest"), manifest, context["manifest"])
        if strays := [*_others(place, members, trigger), *_others(place + pointer(trigger), context, "manifest")]:
            document.manifests.append(strays)
        return True
    if not _is_manifest(_header(members)):
        return False
    slots = [*_sections(place, members, SECTIONS), *_others(place, members, *SECTIONS, "Data")]
    if "Data" in members:
        data = _one_level(members["Data"])
        if isinstance(data, dict):
            slots += [*_sections(f"{place}/Data", data, DATA_SECTIONS)]
            slots += _others(f"{place}/Data", data, *DATA_SECTIONS)
        else:
            slots += _strays(f"{place}/Data", members["Data"])
    document.manifests.append(slots)
    return True


def _sections(place: str, members: dict[str, Raw], names: tuple[str, ...]) -> Iterator[Slot]:
    for name in names:
        if name in members:
            section, value = f"{place}/{name}", _one_level(members[name])
            if isinstance(value, list):
                yield from (Slot(section, position, item) for position, item in enumerate(value))
            elif value:
                yield Slot(section, -1, members[name])


def _others(place: str, members: dict[str, Raw], *known: str) -> Iterator[Slot]:
    for name, text in members.items():
        if name not in known:
            yield from _strays(place + pointer(name), text)


def _strays(place: str, text: Raw, certain: bool = False) -> Iterator[Slot]:
    """Records at any depth. In foreign JSON they must be `certain`: a report, too, lists ids with kinds."""
    if not _MAY_HOLD_RECORDS.search(memoryview(text)):
        return
    stack = [(place, decode(text))]
    while stack:
        place, value = stack.pop()
        if isinstance(value, dict) and _is_record(value) and not (certain and value.keys().isdisjoint(("data", "acl"))):
            yield Slot(place, -1, Raw(encode(value)), stray=True)
            continue
        members = value.items() if isinstance(value, dict) else enumerate(value)
        stack += reversed([(place + pointer(step), item) for step, item in members if isinstance(item, dict | list)])


def _header(members: dict[str, Raw]) -> dict[str, Any]:
    """The members with those parsed that tell a record from a manifest."""
    return members | {key: decode(members[key]) for key in ("id", "kind", "acl") if key in members}


def _is_manifest(members: dict[str, Any]) -> bool:
    kind = members.get("kind")
    if isinstance(kind, str) and ":Manifest:" in kind:
        return True
    # A record whose `data` is misspelt `Data` must not pass for an empty manifest.
    has_record_kind = isinstance(kind, str) and "--" in kind
    return not members.keys().isdisjoint(SECTIONS) or (
        "Data" in members and not has_record_kind and "id" not in members
    )


def _is_record(members: dict[str, Any]) -> bool:
    acl = members.get("acl")
    signs = [
        isinstance(members.get("id"), str),
        isinstance(members.get("kind"), str),
        isinstance(acl, dict) and isinstance(acl.get("owners"), list),
        "data" in members or "Data" in members,
    ]
    return sum(signs) >= 2 and not _is_manifest(members)
