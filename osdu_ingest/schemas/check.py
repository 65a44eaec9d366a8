"""The rules for one value. fastjsonschema accepts; jsonschema decides and explains the rest."""

from collections.abc import Callable
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import fastjsonschema

from osdu_ingest.findings import Finding
from osdu_ingest.jsontext import decode, encode
from osdu_ingest.limits import MAX_FINDINGS_PER_RECORD
from osdu_ingest.schemas.formats import FORMATS
from osdu_ingest.schemas.rules import Rules

if TYPE_CHECKING:
    from osdu_ingest.schemas.authority import Authority

Steps = tuple[str, ...]
Accept = Callable[[Any], object]  # raises for a value that it does not accept


class Check:
    def __init__(self, rules: Rules) -> None:
        self.schema = rules.schema
        self.accept = (rules.compilable and _compile(rules.schema)) or _accept_nothing

    def findings(self, value: Any, steps: Steps) -> list[Finding]:
        try:
            self.accept(value)
        except Exception:  # whatever the cause, the authority has the last word
            return self.explain(value, steps)
        return []

    def explain(self, value: Any, steps: Steps) -> list[Finding]:
        return list(islice(self._authority.findings(value, steps), MAX_FINDINGS_PER_RECORD))

    @cached_property
    def _authority(self) -> "Authority":
        from osdu_ingest.schemas.authority import Authority  # a tenth of a second that a clean load can skip

        return Authority(self.schema)


class SharedChecks(dict[bytes, Check]):
    def of(self, rules: Rules) -> Check:
        key = encode(rules)
        return self.get(key) or self.setdefault(key, Check(rules))


def _accept_nothing(_: Any) -> object:
    raise ValueError


def _compile(schema: dict[str, Any]) -> Accept | None:
    text = encode(schema)
    definition = decode(text) | {"$schema": "http://json-schema.org/draft-07/schema#"}  # it edits what it is given
    try:
        accept: Accept = fastjsonschema.compile(
            definition, formats=FORMATS, use_default=False, detailed_exceptions=b'"const"' in text
        )
    except Exception:  # it fails on some valid schemas, such as those too deep for Python's compiler
        return None
    return accept
