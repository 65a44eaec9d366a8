"""Storage's soft deletes."""

from functools import partial

from osdu_ingest.sandbox.messages import Refusal, Reply, Request, Route, access_denied, json_reply
from osdu_ingest.sandbox.record_rules import is_in_partition
from osdu_ingest.sandbox.settings import Settings
from osdu_ingest.sandbox.storage_reads import BASE, not_found
from osdu_ingest.sandbox.store import Store
from osdu_ingest.sandbox.write_timing import FAILURES_AFTER_STORING, WriteTiming

_MOST_IDS_TO_DELETE = 500


class StorageDeletes:
    """Marks records as deleted. A delete takes a write's slot and time."""

    def __init__(self, settings: Settings, store: Store, timing: WriteTiming) -> None:
        self._settings = settings
        self._store = store
        self._timing = timing
        handlers = {"(?P<id>[^/]+)(?::|%3A)delete": self._delete_one, "delete": self._delete_many}
        self.routes = [
            Route(
                "storage.delete",
                "POST",
                f"{BASE}/records/{path}",
                partial(timing.in_a_slot, handle),
                _ids_to_delete,
                meaningless_faults=_meaningless_delete_faults,
            )
            for path, handle in handlers.items()
        ]

    async def _delete_one(self, request: Request) -> Reply:
        entry = self._store.live(request.arguments["id"])
        if entry is None:
            raise not_found(request.arguments["id"])
        if not self._settings.can_write or not self._settings.in_any_group(entry.owners):
            raise access_denied()
        request.charged_records = 1
        await self._delete([entry.id], request)
        return Reply(204)

    async def _delete_many(self, request: Request) -> Reply:
        if not self._settings.can_write:
            raise access_denied()
        ids = _ids_to_delete(request)
        if not 1 <= len(ids) <= _MOST_IDS_TO_DELETE:
            raise Refusal(400, "Validation error.", f"Give from 1 to {_MOST_IDS_TO_DELETE} record ids")
        left = {}
        for record_id in ids:
            if not is_in_partition(record_id, self._settings.partition):
                raise Refusal(400, "Invalid record id", f"The record '{record_id}' does not belong to this partition")
            if (entry := self._store.latest(record_id)) is None:
                left[record_id] = f"Record with id '{record_id}' not found"
            elif not self._settings.in_any_group(entry.owners):
                left[record_id] = f"The user is not authorized to perform delete record with id {record_id}"
        request.charged_records = len(ids)
        await self._delete([each for each in dict.fromkeys(ids) if each not in left], request)
        faults = [{"notDeletedRecordId": record_id, "message": message} for record_id, message in left.items()]
        return json_reply(faults, 207) if faults else Reply(204)

    async def _delete(self, ids: list[str], request: Request) -> None:
        """Search also hears of records that were already deleted, so repeating a failed delete repairs the index."""
        ids = ids[: max(1, request.spared("partial-write", len(ids)))]
        await self._timing.wait_until_visible(request)
        self._timing.publish(self._store.delete(list(filter(None, map(self._store.latest, ids)))), request)
        if request.fault in FAILURES_AFTER_STORING:
            raise Refusal(500, "Error deleting records", "An unexpected error on deleting the records")


def _ids_to_delete(request: Request) -> list[str]:
    return [request.arguments["id"]] if "id" in request.arguments else request.parse(list[str])


def _meaningless_delete_faults(request: Request) -> list[str]:
    return [] if b"," in request.body else ["too-large"]
