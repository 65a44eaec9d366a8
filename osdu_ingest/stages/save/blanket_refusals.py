"""Tells when a refusal would meet every write, so that the load stops instead of rejecting record after record."""

from collections.abc import Collection

from osdu_ingest.common.event_loop import in_worker
from osdu_ingest.errors import AccessDenied, PlatformError, Refusal
from osdu_ingest.platform.storage import Storage
from osdu_ingest.records.ids import split_reference
from osdu_ingest.stages.save.outcomes import Outcomes
from osdu_ingest.stages.save.refusals import Trait

_LONE_REFUSALS_THAT_MEAN_ALL = 50


class BlanketRefusals:
    """Each method raises PlatformError if the cause of the refusal does not lie in the records."""

    def __init__(self, storage: Storage, outcomes: Outcomes) -> None:
        self._storage, self._entries = storage, outcomes.entries
        self._gateway_is_open = False
        self._lone_refusals = 0
        self._kinds_not_refused = {self._entries[index].kind for index in outcomes.indexes}

    async def require_open_gateway(self, refusal: Refusal) -> None:
        """A firewall may block every write, or only one record's text."""
        if not self._gateway_is_open and not await in_worker(self._storage.takes_writes):
            raise AccessDenied(f"{refusal} A firewall or gateway in front of Storage lets no write through.")
        self._gateway_is_open = True

    async def require_writing_role(self, traits: Collection[Trait], denial: Refusal) -> None:
        """The role is missing unless the records with these traits, or their parents, are hidden from the caller."""
        ids = [value for sort, value in traits if sort == "id"]
        parents = [split_reference(value)[0] for sort, value in traits if sort == "parent"]
        if not await in_worker(any, map(self._storage.is_hidden, ids + parents)):
            raise AccessDenied(f"{denial} Writing needs {self._storage.role_for_writing}.")

    def note_lone_refusal(self, atom: list[int], refusal: Refusal) -> None:
        """Call it for records that were refused on their own, as long as Storage has taken none of the load."""
        self._lone_refusals += 1
        self._kinds_not_refused.difference_update(self._entries[index].kind for index in atom)
        # A policy may bar some kinds only, and the others must still get their turn.
        if self._lone_refusals >= _LONE_REFUSALS_THAT_MEAN_ALL and not self._kinds_not_refused:
            raise PlatformError(f"{refusal} It has refused every write so far, even of single records.")


def is_denial(refusal: Refusal) -> bool:
    """Storage gives the same answer for a missing role as for a record that the caller may not view."""
    return refusal.reason == "Access denied"
