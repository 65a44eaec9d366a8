"""Learns from Storage's refusals, so that a fault that many records share is met only once."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from osdu_ingest.errors import Refusal
from osdu_ingest.records.findings import Code, Finding, shortened
from osdu_ingest.records.references import Record, parent_references

Trait = tuple[str, str]
"""Something about a record that Storage can object to, such as ("legal tag", "opendes-public")."""


class _Objection(NamedTuple):
    code: Code
    path: str
    hint: str | None = None


_OBJECTIONS = {
    "id": _Objection(Code.INVALID_ID, "/id"),
    "kind": _Objection(Code.INVALID_KIND, "/kind"),
    "group": _Objection(Code.INVALID_ACL, "/acl", "The group must exist, and you must be in it."),
    "domain": _Objection(Code.INVALID_ACL, "/acl", "The part after @ must be that of your own groups."),
    "legal tag": _Objection(Code.INVALID_LEGAL, "/legal/legaltags"),
    "country": _Objection(Code.INVALID_LEGAL, "/legal/otherRelevantDataCountries"),
    "parent": _Objection(Code.INVALID_ANCESTRY, "/ancestry/parents"),
    "stored owners": _Objection(Code.NO_ACCESS, "", "Only an owner of the stored record may update it."),
}
_NAMED = [
    (re.compile(r"Invalid legal tags: (\S+)"), "legal tag", r"\1"),
    (re.compile(r"The country code '([^']+)' is invalid"), "country", r"\1"),
    (re.compile(r'Could not find group "([^"]+)"'), "group", r"\1"),
    (re.compile(r"Invalid group name '([^']+)'"), "group", r"\1"),
    (re.compile(r"The record '([^']+)' does not follow"), "id", r"\1"),
    (re.compile(r"Not a valid record id\. Found: ([\w.:%-]+)"), "id", r"\1"),
    (re.compile(r"Not a valid record kind\. Found: ([\w.:-]+)"), "kind", r"\1"),
    (re.compile(r"recordId=([^,]+), recordVersion=(\d+)"), "parent", r"\1:\2"),
    (re.compile(r"version (\d+) for parent record '([^']+)'"), "parent", r"\2:\1"),
]
# These refusals name no value, but each can be about only one sort of trait.
_IMPLIED = {"Invalid ACL": "domain", "User Unauthorized": "stored owners"}
# A record that seems new may be a deleted one with any owners, so this is never cleared and never banned.
_UNKNOWN_OWNERS = ("stored owners", "")


def traits_of(record: Record, stored_owners: tuple[str, ...] | None) -> set[Trait]:
    groups = [*record["acl"]["owners"], *record["acl"]["viewers"]]
    legal = record.get("legal") or {}
    values: dict[str, Iterable[str]] = {
        "id": [record["id"]],
        "kind": [record["kind"]],
        "group": groups,
        # Taken together, since with two domains in each record no refusal could tell which is wrong.
        "domain": [" or ".join(sorted({group.partition("@")[2] for group in groups}))],
        "legal tag": legal.get("legaltags") or (),
        "country": legal.get("otherRelevantDataCountries") or (),
        "parent": parent_references(record),
        "stored owners": [", ".join(stored_owners or ())],
    }
    return {(sort, value) for sort in values for value in values[sort]}


def named_traits(refusal: Refusal) -> set[Trait]:
    return {
        (sort, match.expand(value)) for pattern, sort, value in _NAMED for match in pattern.finditer(refusal.message)
    }


class KnownRefusals:
    """The traits that Storage has refused, and those that it has accepted."""

    def __init__(self) -> None:
        self.banned: dict[Trait, Finding] = {}
        self._cleared: set[Trait] = set()

    def note_accepted(self, traits: Iterable[Trait]) -> None:
        self._cleared.update(trait for trait in traits if trait[0] in _IMPLIED.values() and trait != _UNKNOWN_OWNERS)

    def learn(self, refusal: Refusal, batch: Mapping[int, set[Trait]]) -> bool:
        """Ban the traits of this batch that the refusal blames. Gives False if it is not clear which those are."""
        present = set().union(*batch.values())
        named = named_traits(refusal)
        suspects = {trait for trait in present if trait[0] == _IMPLIED.get(refusal.reason)} - self._cleared
        culprits = named & present or (suspects - {_UNKNOWN_OWNERS} if len(suspects) == 1 else set())
        for sort, value in culprits:
            code, path, hint = _OBJECTIONS[sort]
            message = f"Storage refused the {sort} {value}: {_words(refusal)}."
            self.banned[sort, value] = Finding(code, path, message, f"{sort} {value}", hint)
        return bool(culprits)


def refusal_finding(refusal: Refusal, records: int) -> Finding:
    """For a record that was refused on its own, or with the rest of its cycle."""
    what = "this record" if records == 1 else f"the cycle of {records} records that holds this one"
    if refusal.status == 413:
        return Finding(Code.LIMIT_EXCEEDED, "", f"The platform takes no request as large as {what}.", "request size")
    if not refusal.from_service:
        message = f"A firewall or gateway in front of Storage refused {what} with {refusal.status}."
        hint = "Something in its text, such as a script or SQL, trips a rule. Reword it, or ask for an exception."
        return Finding(Code.STORAGE_REFUSED, "", message, "firewall", hint)
    code = Code.NO_ACCESS if refusal.status == 403 else Code.STORAGE_REFUSED
    return Finding(code, "", f"Storage refused {what} with {refusal.status}: {_words(refusal)}.", refusal.reason)


def undeleted_finding(reason: str) -> Finding:
    """For a record that Storage left while it deleted the rest of the request."""
    if "not authorized" in reason:
        return Finding(Code.NO_ACCESS, "", "Only an owner of the record may delete it.", "delete")
    return Finding(
        Code.STORAGE_REFUSED, "", f"Storage did not delete the record: {shortened(reason, 500).rstrip('.')}.", "delete"
    )


def _words(refusal: Refusal) -> str:
    return shortened(refusal.message or refusal.reason or "no reason given", 500).rstrip(".")
