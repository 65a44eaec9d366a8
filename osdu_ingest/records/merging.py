"""Combines a source's record with what other people have made of the stored one.

A *field* is a key of `data` or `tags`, or one of `kind`, `acl`, `legal`, `meta` and `ancestry`.
It is named by its path.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from osdu_ingest.records.equality import ABSENT, differences
from osdu_ingest.records.references import Record

Inheritance = Mapping[str, list[str]] | None
"""The legal tags and countries that Storage adds to a record from its ancestry parents."""

LEGAL_LISTS = ("legaltags", "otherRelevantDataCountries")
_ADDED_BY_SERVICES = ("/data/DDMSDatasets", "/data/Artefacts")


def inheriting(record: Record, inherited: Inheritance) -> Record:
    """The record as Storage keeps it."""
    if not inherited:
        return record
    own = record.get("legal") or {}
    return record | {"legal": {key: [*(own.get(key) or ()), *inherited.get(key, ())] for key in LEGAL_LISTS}}


def changed_fields(one: Record, other: Record) -> set[str]:
    paths = (difference.path.split("/") for difference in differences(one, other))
    return {"/".join(steps[: 3 if steps[1] in ("data", "tags") else 2]) for steps in paths}


def value_of(record: Record, field: str) -> Any:
    block, key = _steps(field)
    value: Any = record.get(block) or ABSENT
    return value if key is None or value is ABSENT else value.get(key, ABSENT)


def with_fields(record: Record, fields: Iterable[str], donor: Record) -> Record:
    """A copy in which these fields are as the donor has them, or absent if it lacks them."""
    merged = {block: dict(value) if block in ("data", "tags") else value for block, value in record.items()}
    for field in sorted(fields):
        (block, key), value = _steps(field), value_of(donor, field)
        holder, name = (merged, block) if key is None else (merged.setdefault(block, {}), key)
        if value is ABSENT:
            holder.pop(name, None)
        else:
            holder[name] = value
    return merged


def merge_without_history(
    source: Record, stored: Record, stamped: Collection[tuple[str, str]], is_derived_and_edited: bool
) -> Record:
    """Without a history the source wins, except for differences that only somebody else can have made."""
    if is_derived_and_edited:
        # The id follows the content, so the content is as we sent it unless somebody else has changed it.
        merged = with_fields(source, changed_fields(source, stored) - {"/acl", "/legal"}, stored)
        merged |= _narrower_access(source, stored)
        merged["tags"] = (source.get("tags") or {}) | (stored.get("tags") or {})
    else:
        merged = with_fields(source, [each for each in _ADDED_BY_SERVICES if value_of(source, each) is ABSENT], stored)
        _keep_wdms(merged["data"], stored["data"])
    for block, key in stamped:
        if kept := (stored.get(block) or {}).get(key):
            merged[block] = merged[block] | {key: kept}
    return merged


def _narrower_access(source: Record, stored: Record) -> Record:
    """Combines the two so that access never widens: the groups that both have, and all tags and countries."""
    acl = {}
    for role in "owners", "viewers":
        held = stored["acl"][role]
        acl[role] = [group for group in held if group in source["acl"][role]] or held
    legal = inheriting(stored, {key: source["legal"].get(key) or [] for key in LEGAL_LISTS})["legal"]
    return {"acl": acl, "legal": {key: list(dict.fromkeys(values)) for key, values in legal.items()}}


def _keep_wdms(data: dict[str, Any], stored_data: dict[str, Any]) -> None:
    theirs, ours = stored_data.get("ExtensionProperties"), data.get("ExtensionProperties", {})
    if type(theirs) is dict and type(ours) is dict and "wdms" in theirs and "wdms" not in ours:
        data["ExtensionProperties"] = ours | {"wdms": theirs["wdms"]}


def _steps(field: str) -> tuple[str, str | None]:
    block, *key = field.split("/")[1:]
    return block, key[0].replace("~1", "/").replace("~0", "~") if key else None
