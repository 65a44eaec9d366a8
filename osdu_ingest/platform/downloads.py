"""Manifests behind a URL or a dataset id. A URL's query may be a signature, so it is never shown."""

from typing import Any
from urllib.parse import urlencode

import msgspec
import requests

from osdu_ingest.errors import Refusal
from osdu_ingest.platform.client import Client, Operation
from osdu_ingest.platform.redaction import redacted_logs
from osdu_ingest.platform.retries import Retries
from osdu_ingest.platform.transport import Transport, no_answer
from osdu_ingest.records.limits import join_within_limit

_INSTRUCTIONS = Operation("dataset", "instructions", "GET")
_CHUNK_BYTES = 2**20


class _Delivery(msgspec.Struct, rename="camel"):
    retrieval_properties: dict[str, Any]


class _Instructions(msgspec.Struct):
    datasets: list[_Delivery]


class Datasets:
    """The Dataset service."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def download(self, dataset_id: str) -> bytes:
        """Raises OSError if the dataset has no file."""
        client = self._client
        try:
            reply = client.call(_INSTRUCTIONS, f"/retrievalInstructions?{urlencode({'id': dataset_id})}", _Instructions)
        except Refusal as refusal:
            if refusal.status in (400, 404):
                raise OSError(str(refusal).rstrip(".")) from None
            raise
        url = reply.datasets[0].retrieval_properties.get("signedUrl") if reply.datasets else None
        if not isinstance(url, str):
            raise OSError("the Dataset service has no file for this id")
        client.on_secret(url)
        return download(url, client.transport, client.retries)


def download(url: str, transport: Transport, retries: Retries) -> bytes:
    who = "The file's server"

    def attempt() -> bytes:
        with transport.send(who, requests.Request("GET", url), download=True) as response:
            try:
                return join_within_limit(response.iter_content(_CHUNK_BYTES))
            except requests.RequestException as error:
                raise no_answer(who, url, error) from None

    try:
        with redacted_logs():
            return retries.run("download", attempt)
    except Refusal as refusal:
        raise OSError(f"its server answered {refusal.status}") from None
