"""JSON Schema's regular expressions in Python's dialect: ASCII classes, and no `$` before a newline."""

import re
from functools import lru_cache

from osdu_ingest.errors import UnusableSchema

_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*+\]|\$|\(\?<(?=\w)", re.DOTALL)
_LEADING_FLAGS = re.compile(r"^\(\?([ims]+)\)")
_SPELLINGS = {"$": r"\Z", "(?<": "(?P<"}


@lru_cache(maxsize=4096)
def to_python(pattern: str) -> str:
    flags = leading[1] if (leading := _LEADING_FLAGS.match(pattern)) else ""
    # The flags are scoped because jsonschema joins the keys of patternProperties into one expression.
    translated = f"(?a{flags}:{_TOKEN.sub(_respell, _LEADING_FLAGS.sub('', pattern))})"
    try:
        re.compile(translated)
    except re.error as error:
        raise UnusableSchema(f"the pattern {pattern} is no regular expression: {error.msg}") from None
    return translated


def as_written(translated: str) -> str:
    return translated.partition(":")[2][:-1].replace(r"\Z", "$")


def _respell(token: re.Match[str]) -> str:
    if token[0].startswith("["):
        return re.sub(r"\\.|\$", lambda inner: r"\$" if inner[0] == "$" else inner[0], token[0])
    return _SPELLINGS.get(token[0], token[0])
