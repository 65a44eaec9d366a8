"""Turns a failed HTTP exchange into an error that says whether to try again."""

import re
import time
from collections.abc import Sequence
from email.utils import mktime_tz, parsedate_tz
from typing import Any
from urllib.parse import urlsplit

import msgspec
import requests
from urllib3.exceptions import ConnectTimeoutError, ReadTimeoutError

from osdu_ingest.errors import PlatformError, Refusal, TransientError
from osdu_ingest.platform.redaction import redact
from osdu_ingest.records.findings import shortened

_TRANSIENT_STATUSES = (408, 429)
_STORE_CODE = re.compile(rb"<Code>(\w{1,64})</Code>")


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


def failure_of(who: str, response: requests.Response, secrets: Sequence[str]) -> PlatformError:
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
    said = ": ".join(filter(None, (reason, shortened(message, 500)))).rstrip(".")
    description = f"{who} answered {status}{f' ({said})' if said else ''}."
    if is_transient(status):
        from_gateway = status in (502, 504) or (status >= 500 and "code" not in body)
        return TransientError(description, status, _retry_after(response), from_gateway)
    # The services' framework has a form of its own for a body that it cannot read.
    from_service = "code" in body or (status == 400 and "title" in body)
    return Refusal(description, status, reason, message, from_service)
