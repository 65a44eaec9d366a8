"""The Legal service."""

from collections.abc import Sequence

import msgspec

from osdu_ingest.common.json_text import encode
from osdu_ingest.platform.client import Client, Operation

MAX_TAGS_PER_CALL = 25
_VALIDATE = Operation("legal", "validate", "POST", dispensable=True)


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
        """Gives each invalid tag with the reason."""
        reply = self._client.call(_VALIDATE, "/legaltags:validate", _Reply, encode({"names": names}))
        return {tag.name: tag.reason for tag in reply.invalid_legal_tags}
