"""The checks of a write that depend on what the platform holds and on who the caller is."""

from collections.abc import Iterable

from osdu_ingest.sandbox.legal import COUNTRIES, is_valid_tag
from osdu_ingest.sandbox.messages import Refusal, access_denied
from osdu_ingest.sandbox.record_rules import SentRecord
from osdu_ingest.sandbox.settings import Settings
from osdu_ingest.sandbox.storage_reads import not_found
from osdu_ingest.sandbox.store import Entry, Store


def check_against_platform(sent: list[SentRecord], settings: Settings, store: Store) -> None:
    """The checks run in the same order as in Storage. The first failure refuses the whole request."""
    groups = distinct(record.groups for record in sent)
    domain = settings.acl_domain
    if domain and any(group.partition("@")[2].lower() != domain.lower() for group in groups):
        raise Refusal(400, "Invalid ACL", "Acl not match with tenant or domain")
    parents = [stored_parent(parent, store) for parent in distinct(record.parents for record in sent)]
    existing = [entry for record in sent if record.id and (entry := store.latest(record.id))]
    if not all(map(settings.in_any_group, {entry.readers for entry in existing + parents})):
        raise access_denied()
    for tag in distinct(record.legal_tags for record in sent):
        if not is_valid_tag(tag, settings):
            raise Refusal(400, "Invalid legal tags", f"Invalid legal tags: {tag}")
    for country in distinct(record.countries for record in sent):
        if country not in COUNTRIES:
            raise Refusal(400, "Invalid other relevant data countries", f"The country code '{country}' is invalid")
    if not all(map(settings.in_any_group, {entry.owners for entry in existing})):
        raise Refusal(403, "User Unauthorized", "User is not authorized to update records.")
    if any(record.id in settings.refuse_ids for record in sent):
        raise Refusal(400, "Bad request", "The request was refused by a policy")
    for group in groups:
        if not settings.in_any_group([group]):
            raise Refusal(400, "Error on writing record", f'Could not find group "{group}".')
    if any(record.id in settings.crash_ids for record in sent):
        raise Refusal(500, "Error writing record.", "The server could not process your request at the moment.")


def stored_parent(reference: str, store: Store) -> Entry:
    """The parent's latest entry, provided that the named version exists."""
    parent_id, _, version = reference.rpartition(":")
    entry = store.latest(parent_id)
    if entry is None:
        raise unknown_parent(reference)
    if all(earlier.version != int(version) for earlier in store.history(parent_id)):
        message = f"The RecordMetadata version {version} for parent record '{parent_id}' was not found"
        raise Refusal(404, "RecordMetadata version not found", message)
    return entry


def unknown_parent(reference: str) -> Refusal:
    parent_id, _, version = reference.rpartition(":")
    return not_found(f"RecordIdWithVersion(recordId={parent_id}, recordVersion={version})")


def distinct(lists: Iterable[list[str]]) -> list[str]:
    return list({name: None for names in lists for name in names})
