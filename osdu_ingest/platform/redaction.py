"""Keeps secrets out of text: our own messages, and whatever any library logs while it makes a call for us."""

import logging
import re
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_QUERY = re.compile(r"\?[^\s?]+")
_secrets_of_call: ContextVar[tuple[str, ...] | None] = ContextVar("secrets_of_call", default=None)


def redact(text: str, secrets: Iterable[str]) -> str:
    """Without the secrets, and without the query of any URL, which may be a signature."""
    for secret in filter(None, secrets):
        # A short one, such as a test's, must not be cut out of ordinary words.
        text = re.sub(re.escape(secret) if len(secret) >= 8 else rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
    return _QUERY.sub("?***", text)


@contextmanager
def redacted_logs(*secrets: str) -> Iterator[None]:
    """Redacts all that this thread logs meanwhile. A filter would not do: it sees only the logger that it is put on."""
    if not isinstance(factory := logging.getLogRecordFactory(), _RedactingFactory):
        logging.setLogRecordFactory(_RedactingFactory(factory))
    outer = _secrets_of_call.set((*(_secrets_of_call.get() or ()), *secrets))
    try:
        yield
    finally:
        _secrets_of_call.reset(outer)


class _RedactingFactory:
    def __init__(self, inner: Callable[..., logging.LogRecord]) -> None:
        self._inner = inner

    def __call__(self, *arguments: Any, **keywords: Any) -> logging.LogRecord:
        record = self._inner(*arguments, **keywords)
        if (secrets := _secrets_of_call.get()) is not None:
            text = record.getMessage()
            if record.exc_info and record.exc_info[1]:
                text += "\n" + "".join(traceback.format_exception(record.exc_info[1]))
            record.msg, record.args, record.exc_info = redact(text, secrets), (), None
        return record
