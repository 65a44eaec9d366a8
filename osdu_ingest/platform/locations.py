"""Where the Dataset service lets a file be put or fetched. URLs and signing options are secrets."""

from typing import Any
from urllib.parse import quote

import msgspec


class Place(msgspec.Struct, rename="camel"):
    """All that any provider says about a file or a collection in its store."""

    signed_url: str | None = None
    file_source: str | None = None
    file_collection_source: str | None = None
    url: str | None = None
    signing_options: dict[str, Any] | None = None
    retrieval_properties_list: "list[Place] | None" = None

    def __repr__(self) -> str:
        return "Place(***)"


class Location(msgspec.Struct, rename="camel"):
    """A new place to upload to."""

    provider_key: str
    storage_location: Place


def url_within(directory_url: str, name: str) -> str:
    """The URL of a file in a signed directory."""
    path, _, signature = directory_url.partition("?")
    return f"{path.rstrip('/')}/{quote(name)}?{signature}"
