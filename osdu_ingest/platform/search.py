"""The Search service."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from osdu_ingest.common.json_text import encode
from osdu_ingest.errors import Forbidden, Refusal
from osdu_ingest.platform.client import Client, Operation
from osdu_ingest.platform.concurrency import ConcurrencyLimit
from osdu_ingest.platform.retries import PersistentServerError

MAX_IDS_PER_QUERY = 900  # of 1,024 clauses, less room for the service's own ACL filters
_IDS_THAT_ALWAYS_FIT = 100


class _Hit(msgspec.Struct):
    id: str
    version: int = 0


class _Reply(msgspec.Struct):
    results: list[_Hit]


class Search:
    """Finds out which ids are indexed."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._query = Operation("search", "query", "POST", ConcurrencyLimit(client.settings.concurrency))

    def latest_versions(self, ids: Sequence[str], dispensable: bool = False) -> dict[str, int]:
        """The indexed version of those ids that Search finds. One that a firewall blocks is not found."""
        operation = replace(self._query, dispensable=dispensable)
        try:
            return self._ask(operation, ids)
        except Forbidden as refusal:
            if refusal.from_service:
                raise
            self._ask(operation, [self._client.harmless_id] * 2)  # raises if the firewall lets no query through
            if len(ids) == 1:
                return {}
        except (Refusal, PersistentServerError) as error:
            if isinstance(error, Refusal) and (error.status not in (400, 413) or len(ids) == 1):
                raise
        half = len(ids) // 2
        return self.latest_versions(ids[:half], dispensable) | self.latest_versions(ids[half:], dispensable)

    def _ask(self, operation: Operation, ids: Sequence[str]) -> dict[str, int]:
        """A valid id has no character that would need escaping in the query."""
        query = "id:({})".format(" OR ".join(f'"{record_id}"' for record_id in ids))
        body = encode({"kind": "*:*:*:*", "query": query, "returnedFields": ["id", "version"], "limit": len(ids)})
        maybe_too_many = len(ids) > _IDS_THAT_ALWAYS_FIT
        reply = self._client.call(operation, "/query", _Reply, body, len(ids), can_split=maybe_too_many)
        return {hit.id: hit.version for hit in reply.results}
