"""One HTTP exchange, with each way in which it can fail sorted into transient or refused."""

import math
import re
import threading
import time
from collections.abc import Sequence
from email.utils import mktime_tz, parsedate_tz
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec
import requests
from urllib3 import Timeout
from urllib3.exceptions import ConnectTimeoutError, ReadTimeoutError

from osdu_ingest.errors import PlatformError, Refusal, TransientError
from osdu_ingest.platform.deadlines import DeadlineAdapter
from osdu_ingest.platform.redaction import redact, redacted_logs

Reply = TypeVar("Reply")

_CONNECT_SECONDS = 10
_DOWNLOAD_BYTES_PER_TIMEOUT = 2**20
_TRANSIENT_STATUSES = (408, 429)
_STORE_CODE = re.compile(rb"<Code>(\w{1,64})</Code>")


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
                raise _failure(who, response, secrets)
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
            f"{who} answered {response.status_code} with something else than its JSON ({content_type}).",
            may_still_run=True,
        ) from None


def no_answer(who: str, url: str, error: requests.RequestException) -> PlatformError:
    # The library's own text quotes the URL, which may be signed.
    where = f"{who} at {urlsplit(url).hostname}"
    if isinstance(error, requests.exceptions.SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(error):
        return PlatformError(f"{where} has a certificate that is not trusted; set REQUESTS_CA_BUNDLE.")
    cause = error.args[0] if error.args else None
    never_sent = isinstance(getattr(cause, "reason", None), ConnectTimeoutError)
    if isinstance(error, requests.Timeout) or isinstance(cause, ReadTimeoutError):
        return TransientError(f"{where} did not answer in time.", may_still_run=not never_sent)
    return TransientError(f"{where} could not be reached, or the connection broke.", may_still_run=not never_sent)


def is_transient(status: int) -> bool:
    return status >= 500 or status in _TRANSIENT_STATUSES


def _retry_after(response: requests.Response) -> float:
    """In seconds. A date is read by the server's own clock, which need not agree with ours."""
    text = response.headers.get("Retry-After", "").strip()
    if text.isdecimal():
        return float(text)
    until = _moment(text)
    return max(until - (_moment(response.headers.get("Date", "")) or time.time()), 0) if until else 0


def _moment(date: str) -> float | None:
    try:
        return mktime_tz(parsed) if (parsed := parsedate_tz(date)) else None
    except (ValueError, OverflowError):
        return None


def _failure(who: str, response: requests.Response, secrets: Sequence[str]) -> PlatformError:
    status = response.status_code
    try:
        body = msgspec.json.decode(response.content, type=dict[str, Any])
    except (ValueError, RecursionError):
        # Stores answer in XML. Only the code is taken, as the rest may quote the signature.
        body = {"reason": code[1].decode()} if (code := _STORE_CODE.search(response.content)) else {}
    if isinstance(body.get("error"), dict):
        body = body["error"]
    reason, message = (
        redact(next((str(body[key]) for key in keys if body.get(key)), ""), secrets)  # servers may quote the request
        for keys in (("reason", "title", "error"), ("message", "detail", "error_description"))
    )
    said = ": ".join(filter(None, (reason, message[:500]))).rstrip(".")
    description = f"{who} answered {status}{f' ({said})' if said else ''}."
    if is_transient(status):
        from_gateway = status in (502, 504) or (status >= 500 and "code" not in body)
        return TransientError(description, status, _retry_after(response), from_gateway)
    # The services' framework has a form of its own for a body that it cannot read.
    from_service = "code" in body or (status == 400 and "title" in body)
    return Refusal(description, status, reason, message, from_service)
