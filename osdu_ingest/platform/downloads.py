"""Downloads files. A URL's query may be a signature, so no message shows it."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import requests

from osdu_ingest.errors import Refusal
from osdu_ingest.platform.failures import no_answer
from osdu_ingest.platform.redaction import redacted_logs
from osdu_ingest.platform.retries import Retries
from osdu_ingest.platform.transport import Transport
from osdu_ingest.records.limits import join_within_limit

Result = TypeVar("Result")

_CHUNK_BYTES = 2**20


def download(url: str, transport: Transport, retries: Retries) -> bytes:
    """A whole manifest. Raises OSError if its server refuses."""
    try:
        return stream(url, transport, retries, join_within_limit)
    except Refusal as refusal:
        raise OSError(f"its server answered {refusal.status}") from None


def stream(url: str, transport: Transport, retries: Retries, consume: Callable[[Iterator[bytes]], Result]) -> Result:
    """What `consume` makes of the file's chunks. Each attempt calls it anew."""
    who = "The file's server"

    def chunks(response: requests.Response) -> Iterator[bytes]:
        for chunk in response.iter_content(_CHUNK_BYTES):
            retries.stop_if_abandoned()
            yield chunk

    def attempt() -> Result:
        with transport.send(who, requests.Request("GET", url), download=True) as response:
            try:
                return consume(chunks(response))
            except requests.RequestException as error:
                raise no_answer(who, url, error) from None

    with redacted_logs():
        return retries.run("download", attempt)
