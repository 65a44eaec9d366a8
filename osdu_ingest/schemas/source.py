"""What a place that holds schemas offers, be it the Schema service or a folder."""

from typing import Any, Protocol

import msgspec

MAX_CONCURRENT_FETCHES = 16


class SchemaSource(Protocol):
    """A place that holds schemas."""

    def fetch(self, kind: str) -> dict[str, Any] | None:
        """The kind's schema, with all that it refers to under `definitions`. None for an unknown kind."""

    def versions(self, kind: str) -> list[str]:
        """The known kinds that differ from this one by version alone."""


class _Identity(msgspec.Struct):
    id: str


class SchemaInfo(msgspec.Struct, rename="camel"):
    """What the Schema service tells about a schema."""

    schema_identity: _Identity
