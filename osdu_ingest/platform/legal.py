"""The Legal service."""

import logging
from collections.abc import Sequence

import msgspec

from osdu_ingest.common.json_text import encode
from osdu_ingest.errors import Refusal
from osdu_ingest.platform.client import Client, Operation

log = logging.getLogger(__name__)

MAX_TAGS_PER_CALL = 25
_VALIDATE = Operation("legal", "validate", "POST")


class _InvalidTag(msgspec.Struct):
    name: str
    reason: str = ""


class _Reply(msgspec.Struct, rename="camel"):
    invalid_legal_tags: list[_InvalidTag]


class Legal:
    """Tells which legal tags are valid."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def invalid_tags(self, names: Sequence[str]) -> dict[str, str]:
        """Why each invalid tag is so."""
        try:
            reply = self._client.call(_VALIDATE, "/legaltags:validate", _Reply, encode({"names": names}))
        except Refusal as refusal:
            if refusal.status not in (403, 404):
                raise
            # A deployment made for the DAG that we replace may not expose Legal. Storage enforces the tags anyway.
            log.warning("%s Legal tags are left for Storage to check.", refusal)
            return {}
        return {tag.name: tag.reason for tag in reply.invalid_legal_tags}
