"""Sends one HTTP request and reads its reply."""

import math
import threading
from collections.abc import Sequence
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec
import requests
from urllib3 import Timeout

from osdu_ingest.errors import TransientError
from osdu_ingest.platform.deadlines import DeadlineAdapter
from osdu_ingest.platform.failures import failure_of, no_answer
from osdu_ingest.platform.redaction import redacted_logs

Reply = TypeVar("Reply")

_CONNECT_SECONDS = 10
_DOWNLOAD_BYTES_PER_TIMEOUT = 2**20


class Transport:
    """A pool of HTTP connections. The timeout bounds a whole exchange, or each MiB of a file."""

    def __init__(self, timeout_seconds: float, connections: int = 10) -> None:
        self._timeout_seconds = timeout_seconds
        self._session = _session(DeadlineAdapter(connections))
        self._downloads = _session(DeadlineAdapter(connections, _DOWNLOAD_BYTES_PER_TIMEOUT))
        self._environments: dict[str, Any] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        self._session.close()
        self._downloads.close()

    def send(
        self,
        who: str,
        request: requests.Request,
        download: bool = False,
        secrets: Sequence[str] = (),
        most_seconds: float = math.inf,
        upload: bool = False,
    ) -> requests.Response:
        """A 2xx response. Only a download follows redirects, as it carries no credentials.

        No error or log quotes the Authorization header or any of `secrets`.
        """
        # Prepared outside the session, so that neither .netrc nor cookies can replace our own headers.
        request.headers = {**self._session.headers, **request.headers}
        session, seconds = self._downloads if download else self._session, min(self._timeout_seconds, most_seconds)
        timeout: Any = Timeout(total=seconds, connect=min(_CONNECT_SECONDS, seconds), read=seconds)
        if upload:  # the time allowed for connecting is also that for sending each piece of the body
            timeout = Timeout(connect=seconds, read=seconds)
        try:
            options: dict[str, Any] = self._environment(request.url) | {"stream": download, "allow_redirects": download}
            prepared = request.prepare()
            secrets = [*secrets, str(prepared.headers.get("Authorization", "")).partition(" ")[2]]
            with redacted_logs(*secrets):
                response = session.send(prepared, timeout=timeout, **options)
            if response.status_code >= 300:
                raise failure_of(who, response, secrets)
        except requests.RequestException as error:
            raise no_answer(who, request.url, error) from None
        return response

    def _environment(self, url: str) -> dict[str, Any]:
        # Proxies and certificates, looked up once: requests would scan the environment on every call.
        origin = "://".join(urlsplit(url)[:2])
        with self._lock:
            if origin not in self._environments:
                self._environments[origin] = self._session.merge_environment_settings(origin, {}, None, None, None)
        return dict(self._environments[origin])


def _session(adapter: DeadlineAdapter) -> requests.Session:
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, adapter)
    return session


def parse(who: str, response: requests.Response, shape: type[Reply]) -> Reply:
    try:
        return msgspec.json.decode(b"null" if response.status_code == 204 else response.content, type=shape)
    except (ValueError, RecursionError):
        content_type = response.headers.get("Content-Type", "no content type")
        raise TransientError(
            f"{who} answered {response.status_code} with something other than its JSON ({content_type}).",
            may_still_run=True,
        ) from None
