"""Storage's checks of a record's form. They do not depend on what is stored or on who the caller is."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import msgspec

from osdu_ingest.sandbox.messages import Refusal, invalid

ID = re.compile(r"[\w.-]+:[\w.-]+:[\w.:%-]+", re.ASCII)
# The unescaped dots in the version are Storage's own.
KIND = re.compile(r"[\w.-]+:[\w.-]+:[\w.-]+:[0-9]+.[0-9]+.[0-9]+", re.ASCII)
_GROUP = re.compile(r"data\.[\w+&*-]+(\.[\w+&*-]+)*@([a-zA-Z0-9-]+\.)+[a-zA-Z]{2,}", re.ASCII)
_MAX_RECORDS = 500
_MAX_ID_BYTES = 512


class Acl(msgspec.Struct, forbid_unknown_fields=True):
    """A record's ACL, as it was sent."""

    viewers: list[str] | None = None
    owners: list[str] | None = None


class Legal(msgspec.Struct, forbid_unknown_fields=True, rename={"countries": "otherRelevantDataCountries"}):
    """A record's legal block, as it was sent."""

    legaltags: list[str] | None = None
    countries: list[str] | None = None
    status: str | None = None


class Ancestry(msgspec.Struct, forbid_unknown_fields=True):
    """A record's parents, as they were sent."""

    parents: list[str] | None = None


class SentRecord(msgspec.Struct):
    """A record as it was sent. As in Storage, any other top-level key is dropped."""

    id: str | None = None
    kind: str | None = None
    acl: Acl | None = None
    legal: Legal | None = None
    data: dict[str, Any] | None = None
    meta: list[dict[str, Any]] | None = None
    ancestry: Ancestry | None = None
    tags: dict[str, str | int | float | bool | None] | None = None

    @property
    def parents(self) -> list[str]:
        return (self.ancestry and self.ancestry.parents) or []

    @property
    def groups(self) -> list[str]:
        return (self.acl.viewers or []) + (self.acl.owners or []) if self.acl else []

    @property
    def legal_tags(self) -> list[str]:
        return (self.legal and self.legal.legaltags) or []

    @property
    def countries(self) -> list[str]:
        return (self.legal and self.legal.countries) or []


def check_records(records: list[SentRecord], partition: str) -> None:
    errors = [error for record in records for error in _errors(record)]
    if not records:
        errors.append("Invalid payload.")
    if len(records) > _MAX_RECORDS:
        errors.append(f"Up to {_MAX_RECORDS} records can be ingested at a time")
    if errors:
        raise invalid(*dict.fromkeys(errors))

    ids = [record.id for record in records if record.id]
    seen = set()
    for record_id in ids:
        if record_id in seen:
            message = f"Cannot update the same record multiple times in the same request. Id: {record_id}"
            raise Refusal(400, "Bad request", message)
        seen.add(record_id)
    for record_id in ids:
        if not is_in_partition(record_id, partition):
            raise _bad_id(record_id, f"naming convention: its first part must be '{partition}'")
        if len(record_id) > _MAX_ID_BYTES:
            raise _bad_id(record_id, f"record id size convention: it may have {_MAX_ID_BYTES} bytes at most")


def is_in_partition(record_id: str, partition: str) -> bool:
    return record_id.partition(":")[0].lower() == partition.lower()


def _bad_id(record_id: str, convention: str) -> Refusal:
    return Refusal(400, "Invalid record id", f"The record '{record_id}' does not follow the {convention}")


def _errors(record: SentRecord) -> Iterator[str]:
    if record.id is not None and not ID.fullmatch(record.id):
        yield f"Not a valid record id. Found: {record.id}"
    if record.kind is None or record.acl is None or record.legal is None:
        yield "must not be null"
        return
    if not _matches(KIND, record.kind):
        yield f"Not a valid record kind. Found: {record.kind}"
    if not record.data:
        yield "Record data cannot be empty"
    if not record.acl.viewers:
        yield "Record acl.viewers cannot be empty"
    if not record.acl.owners:
        yield "Record acl.owners cannot be empty"
    for group in record.groups:
        if not _matches(_GROUP, group):
            yield f"Invalid group name '{group}'"
    if not record.legal.legaltags and not record.parents:
        yield "Record legaltags cannot be empty"
    if not record.legal.countries:
        yield "Record otherRelevantDataCountries cannot be empty"
    if record.ancestry:
        yield from _ancestry_errors(record.ancestry)


def _ancestry_errors(ancestry: Ancestry) -> Iterator[str]:
    if ancestry.parents is None:
        yield "Invalid payload."
    for parent in ancestry.parents or ():
        parent_id, _, version = parent.rpartition(":")
        if not ID.fullmatch(parent_id) or not version:
            yield f"Invalid parent record format: '{parent}'. It must be a record id, a colon and a version"
        elif not re.fullmatch("[0-9]{1,19}", version):
            yield f"Invalid parent record version: '{parent}'. The version must be a number"


@lru_cache(maxsize=4096)
def _matches(pattern: re.Pattern[str], text: str) -> bool:
    """For kinds and groups, which repeat in record after record."""
    return pattern.fullmatch(text) is not None
