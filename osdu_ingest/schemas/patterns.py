"""JSON Schema's regular expressions, matched in bounded time: ASCII classes, and no `$` before a newline.

Python's own engine is the quickest on short text, but backtracks without limit. So it gets only OSDU's id
patterns, which never backtrack far. RE2 takes the others in linear time. What RE2 cannot express, such as a
lookahead, runs against a clock.
"""

import re
import time
from collections.abc import Callable
from functools import lru_cache

import re2

from osdu_ingest.common.json_text import excerpt
from osdu_ingest.errors import UnusableSchema

Search = Callable[[str], object]  # its result is true where the pattern occurs in the text

_TOKEN = re.compile(r"\\u[0-9a-fA-F]{4}|\\.|\[(?:\\.|[^\]\\])*+\]|\$|\(\?<(?=\w)|\{,(?=\d*\})", re.DOTALL)
_TOKEN_IN_CLASS = re.compile(r"\\u[0-9a-fA-F]{4}|\\.|(?<=.)\[", re.DOTALL)
_LEADING_FLAGS = re.compile(r"^\(\?([ims]+)\)")
_PYTHON_SPELLINGS = {"$": r"\Z", "(?<": "(?P<"}
_RE2_SPELLINGS = {"$": r"\z", r"\Z": r"\z", "(?<": "(?P<", "{,": "{0,", r"\s": r"[\s\v]", r"\S": r"[^\s\v]"}
_RE2_SPELLINGS_IN_CLASS = {"[": r"\[", r"\s": r"\v\s"}
# In these, the parts before the key hold no colon and the version only digits, so nothing is tried twice.
_WORD, _KEY = re.escape(r"[\w\-\.]+"), re.escape(r"[\w\-\.\:\%]+")
_TYPE = rf"(?:[\w-]|\\[-.])*+(?:{_WORD})?"
_ID_PATTERN = re.compile(rf"\^{_WORD}:(?:{_TYPE}|\({_TYPE}(?:\|{_TYPE})*\)):{_KEY}(?::\[0-9\][*+])?\$")
_OSDU_GROUP_ENDING = r"@(?:[a-zA-Z0-9-]+\.)+[a-zA-Z]{2,7}$"

_SECONDS_PER_MATCH = 0.0005
_SECONDS_PER_CHARACTER = 0.000001
_SPARE_SECONDS = 1.0


class SlowMatch(Exception):
    """A pattern ran out of time on a text, so whether it matches is unknown."""

    def __init__(self, pattern: str, text: str) -> None:
        self.pattern, self.text = pattern, text


class Patterns(dict[str, Search]):
    """The searches of one load, by their pattern. Raises UnusableSchema for what is no pattern."""

    def __missing__(self, pattern: str) -> Search:
        if pattern.endswith(_OSDU_GROUP_ENDING):
            # OSDU's ACL schema still allows 7 letters after the last dot. Storage, which decides, now allows more.
            return self.setdefault(pattern, self[pattern.removesuffix("7}$") + "}$"])
        search: Search | None = in_python(pattern).search if _ID_PATTERN.fullmatch(pattern) else _in_re2(pattern)
        return self.setdefault(pattern, search or _TimedSearch(pattern))


@lru_cache(maxsize=4096)
def in_python(pattern: str) -> re.Pattern[str]:
    """Raises UnusableSchema."""
    flags = leading[1] if (leading := _LEADING_FLAGS.match(pattern)) else ""
    body = _TOKEN.sub(lambda token: _PYTHON_SPELLINGS.get(token[0], token[0]), _LEADING_FLAGS.sub("", pattern))
    try:
        return re.compile(f"(?a{flags}:{body})")
    except (re.error, OverflowError) as error:
        cause = error.msg if isinstance(error, re.error) else error
        raise UnusableSchema(f"the pattern {excerpt(pattern, 300)} is not a regular expression: {cause}") from None


def _in_re2(pattern: str) -> Search | None:
    options = re2.Options()
    options.log_errors, options.never_capture = False, True
    try:
        search = re2.compile(_TOKEN.sub(_respell_for_re2, pattern).encode(), options).search
    except re2.error:
        return None
    return lambda text: search(text.encode())  # with bytes it need not convert the match's offsets


def _respell_for_re2(token: re.Match[str], spellings: dict[str, str] = _RE2_SPELLINGS) -> str:
    text = token[0]
    if text.startswith(r"\u"):
        return rf"\x{{{text[2:]}}}"
    if text.startswith("[") and text.endswith("]"):
        return _TOKEN_IN_CLASS.sub(lambda inner: _respell_for_re2(inner, _RE2_SPELLINGS_IN_CLASS), text)
    return spellings.get(text, text)


class _TimedSearch:
    """Each text has ample time for a match that does not backtrack, and all share some time to spare."""

    def __init__(self, pattern: str) -> None:
        import regex  # few loads need it

        self._pattern, self._spare = pattern, _SPARE_SECONDS
        self._compiled = regex.compile(in_python(pattern).pattern)

    def __call__(self, text: str) -> object:
        allowance, started = _SECONDS_PER_MATCH + _SECONDS_PER_CHARACTER * len(text), time.thread_time()
        while True:
            # Its clock counts the work of every thread, so only this thread's own time decides.
            try:
                found = self._compiled.search(text, concurrent=False, timeout=allowance + self._spare)
            except TimeoutError:
                if time.thread_time() - started < allowance + self._spare:
                    continue
                self._spare = 0
                raise SlowMatch(self._pattern, text) from None
            self._spare = max(0, self._spare - max(0, time.thread_time() - started - allowance))
            return found
