"""Finds the records in JSON, whatever its shape, and leaves each one unparsed until its turn."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec import Raw

from osdu_ingest.common.json_text import RepeatedKey, decode, decode_exactly, encode, excerpt, pointer
from osdu_ingest.inputs.found_records import RecordText
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.records.ids import ID
from osdu_ingest.records.sections import DATA_SECTIONS, SECTIONS

_TRIGGER_KEYS = ("executionContext", "execution_context")
_SERVICE_LISTS = ("records", "datasetRegistries", "results")  # in the bodies of Storage, Dataset and Search
_OPENS_JSON = re.compile(r"\s*(\[|\{(?!\{))")
_MAY_HOLD_RECORDS = re.compile(rb'"(?:data|acl|kind)"\s*:')

TriggerJudge = Callable[[dict[str, Any]], Finding | None]
"""Takes a trigger body without its manifest, and says why it cannot be part of the load."""


@dataclass
class Document:
    """What a file holds."""

    judge_trigger: TriggerJudge
    manifests: list[list[RecordText]] = field(default_factory=list)  # each is one scope of surrogate keys
    refused: list[tuple[str, Finding]] = field(default_factory=list)  # trigger bodies that are not loaded, by place


class _Key:
    """A key that equals no other, so that a repeated one survives parsing and can be refused."""

    def __init__(self, name: str) -> None:
        self.name = name


_decode_one_level = msgspec.json.Decoder(
    dict[_Key, Raw] | list[Raw] | str | float | bool | None, dec_hook=lambda _, name: _Key(name)
).decode


def records_in_value(place: str, text: bytes, judge_trigger: TriggerJudge) -> Document:
    """Raises ValueError or RecursionError for text that is no sound JSON."""
    document = Document(judge_trigger)
    _read_value(document, place, _one_level(text), Raw(text))
    return document


def records_in_items(place: str, items: Iterable[tuple[int, Raw]], judge_trigger: TriggerJudge) -> Document:
    """The same for the numbered items of a list."""
    document = Document(judge_trigger)
    _read_list(document, place, items)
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
    if _is_json_text(value):  # a manifest often travels as JSON inside a JSON string
        inner = value.encode()
        _read_value(document, place, _one_level(inner), Raw(inner))
    elif isinstance(value, list):
        _read_list(document, place, enumerate(value))
    elif isinstance(value, dict) and not _read_container(document, place, value):
        records = (
            [RecordText(place, -1, text)] if _is_record(_header(value)) else list(_strays(place, text, certain=True))
        )
        if records:
            document.manifests.append(records)


def _read_list(document: Document, place: str, items: Iterable[tuple[int, Raw]]) -> None:
    known_before = len(document.manifests) + len(document.refused)
    loose: list[RecordText] = []
    has_records = False
    for position, item in items:
        value = _one_level(item)
        if isinstance(value, dict) and _read_container(document, f"{place}/{position}", value):
            continue
        is_record = isinstance(value, dict) and _is_record(_header(value))
        strays = [] if is_record else list(_strays(f"{place}/{position}", item, certain=True))
        loose += strays or [RecordText(place, position, item)]
        has_records = has_records or is_record or bool(strays)
    # An unknown item among records or manifests is a broken record. A list with only such items is ignored.
    if loose and (has_records or len(document.manifests) + len(document.refused) > known_before):
        document.manifests.append(loose)


def _read_container(document: Document, place: str, members: dict[str, Raw]) -> bool:
    """Read a trigger body, a service's body or a manifest. False if it is none of them."""
    return (
        _read_trigger(document, place, members)
        or _read_manifest(document, place, members)
        or _read_service_body(document, place, members)
    )


def _read_trigger(document: Document, place: str, members: dict[str, Raw]) -> bool:
    key = next((key for key in _TRIGGER_KEYS if key in members), None)
    context = _one_level(members[key]) if key else None
    if key and isinstance(context, dict) and "manifest" in context:
        home, holder = place + pointer(key), context
        strays = [*_others(place, members, key), *_others(home, context, "manifest")]
        body = _settings(members, key) | {key: _settings(context)}
    elif "manifest" in members and not _is_record(header := _header(members)) and not _is_manifest(header):
        home, holder = place, members
        strays, body = list(_others(place, members, "manifest")), _settings(members)
    else:
        return False
    manifest = _one_level(holder["manifest"])
    first = _one_level(manifest[0]) if isinstance(manifest, list) and manifest else manifest
    if isinstance(first, str) and ID.fullmatch(first):
        message = f"Its manifest is the dataset id {excerpt(first, 512)}; Osdu_ingest_by_reference loads those."
        document.refused.append((place, Finding(Code.NO_RECORDS, "", message)))
        return True
    inner = Document(document.judge_trigger)
    _read_value(inner, f"{home}/manifest", manifest, holder["manifest"])
    if not inner.manifests and not inner.refused:
        return False
    if objection := document.judge_trigger(body):
        document.refused.append((place, objection))
    else:
        document.manifests += [*inner.manifests, *([strays] if strays else [])]
        document.refused += inner.refused
    return True


def _settings(members: dict[str, Raw], *left_out: str) -> dict[str, Any]:
    return {key: decode_exactly(bytes(text))[0] for key, text in members.items() if key not in (*left_out, "manifest")}


def _read_service_body(document: Document, place: str, members: dict[str, Raw]) -> bool:
    key = next((key for key in _SERVICE_LISTS if key in members), None)
    if not key or _is_record(_header(members)) or not isinstance(items := _one_level(members[key]), list):
        return False
    if not any(next(_strays("", item, certain=True), None) for item in items):
        return False
    _read_list(document, place + pointer(key), enumerate(items))
    if strays := list(_others(place, members, key, "conversionStatuses")):
        document.manifests.append(strays)
    return True


def _read_manifest(document: Document, place: str, members: dict[str, Raw]) -> bool:
    if not _is_manifest(_header(members)):
        return False
    records = [*_sections(place, members, SECTIONS), *_others(place, members, *SECTIONS, "Data")]
    if "Data" in members:
        data = _one_level(members["Data"])
        if isinstance(data, dict):
            records += [*_sections(f"{place}/Data", data, DATA_SECTIONS)]
            records += _others(f"{place}/Data", data, *DATA_SECTIONS)
        else:
            records += _strays(f"{place}/Data", members["Data"])
    document.manifests.append(records)
    return True


def _sections(place: str, members: dict[str, Raw], names: tuple[str, ...]) -> Iterator[RecordText]:
    for name in names:
        if name in members:
            section, value = f"{place}/{name}", _one_level(members[name])
            if isinstance(value, list):
                yield from (RecordText(section, position, item) for position, item in enumerate(value))
            elif value:
                yield RecordText(section, -1, members[name])


def _others(place: str, members: dict[str, Raw], *known: str) -> Iterator[RecordText]:
    for name, text in members.items():
        if name not in known:
            yield from _strays(place + pointer(name), text)


def _strays(place: str, text: Raw, certain: bool = False) -> Iterator[RecordText]:
    """Finds records at any depth. With `certain` they need data or an ACL, since a report also has ids and kinds."""
    if not _MAY_HOLD_RECORDS.search(memoryview(text)):
        return
    stack = [(place, decode(text))]
    while stack:
        place, value = stack.pop()
        if isinstance(value, dict) and _is_record(value) and not (certain and value.keys().isdisjoint(("data", "acl"))):
            yield RecordText(place, -1, Raw(encode(value)), stray=True)
            continue
        members = value.items() if isinstance(value, dict) else enumerate(value)
        stack += reversed([(place + pointer(step), item) for step, item in members if isinstance(item, dict | list)])


def _is_json_text(value: Any) -> bool:
    return isinstance(value, str) and _OPENS_JSON.match(value) is not None


def _header(members: dict[str, Raw]) -> dict[str, Any]:
    """The members, with id, kind and acl parsed, because those tell a record from a manifest."""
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
