"""Checks one value. fastjsonschema accepts sound values quickly, and jsonschema decides and explains the rest."""

import json
from collections.abc import Callable
from functools import cached_property
from itertools import islice
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, cast

import fastjsonschema

from osdu_ingest.common.json_text import encode
from osdu_ingest.records.findings import Finding
from osdu_ingest.records.limits import MAX_FINDINGS_PER_RECORD
from osdu_ingest.schemas.formats import FORMATS
from osdu_ingest.schemas.patterns import Patterns
from osdu_ingest.schemas.rules import Rules

if TYPE_CHECKING:
    from osdu_ingest.schemas.keywords import Keywords
    from osdu_ingest.schemas.violations import ViolationFinder

Steps = tuple[str, ...]
Accept = Callable[[Any], object]  # raises for a value that it does not accept


class Check:
    """Checks one value against its rules."""

    def __init__(self, rules: Rules, shared: "SharedChecks") -> None:
        self.schema, self._shared = rules.schema, shared
        self.accept = (rules.compilable and _compile(rules.schema, shared.patterns)) or _accept_nothing
        self._findings_of_null: dict[Steps, list[Finding]] = {}

    def findings(self, value: Any, steps: Steps, most: int | None = MAX_FINDINGS_PER_RECORD) -> list[Finding]:
        try:
            self.accept(value)
        except Exception:  # whatever the cause, jsonschema decides
            return self.explain(value, steps, most)
        return []

    def explain(self, value: Any, steps: Steps, most: int | None = MAX_FINDINGS_PER_RECORD) -> list[Finding]:
        if value is not None:
            return list(islice(self._violations.findings(value, steps), most))
        # An export from a table has a null for every empty cell.
        if steps not in self._findings_of_null:
            self._findings_of_null[steps] = list(self._violations.findings(None, steps))
        return self._findings_of_null[steps][:most]

    @cached_property
    def _violations(self) -> "ViolationFinder":
        from osdu_ingest.schemas.violations import ViolationFinder  # a tenth of a second that a clean load can skip

        return ViolationFinder(self.schema, self._shared.keywords)


class SharedChecks(dict[bytes, Check]):
    """The checks of one load, which all its kinds share."""

    def __init__(self) -> None:
        self.patterns = Patterns()

    def of(self, rules: Rules) -> Check:
        key = encode(rules)
        return self.get(key) or self.setdefault(key, Check(rules, self))

    @cached_property
    def keywords(self) -> "Keywords":
        from osdu_ingest.schemas.keywords import Keywords  # it too imports jsonschema

        return Keywords(self.patterns)


def _accept_nothing(_: Any) -> object:
    raise ValueError


def _compile(schema: dict[str, Any], patterns: Patterns) -> Accept | None:
    formats: dict[str, Any] = dict(FORMATS)

    def with_pattern_as_format(rules: dict[str, Any]) -> dict[str, Any]:
        # A format is the public way to make fastjsonschema use another engine than Python's.
        if isinstance(rules.get("pattern"), str):
            name = f"pattern{len(formats)}"
            formats[name] = patterns[rules.pop("pattern")]
            if "format" in rules:
                rules.setdefault("allOf", []).append({"format": name})
            rules.setdefault("format", name)
        return rules

    text = encode(schema)
    definition = json.loads(text, object_hook=with_pattern_as_format)
    definition |= {"$schema": "http://json-schema.org/draft-07/schema#"}
    try:
        accept: Any = fastjsonschema.compile(
            definition, formats=formats, use_default=False, detailed_exceptions=b'"const"' in text
        )
        # The keys of patternProperties cannot become formats, so they are replaced in the library's own table.
        table = accept.func.__globals__["REGEX_PATTERNS"]
        table.update({pattern: SimpleNamespace(search=patterns[pattern]) for pattern in table})
    except Exception:  # it fails on some valid schemas, such as those too deep for Python's compiler
        return None
    return cast(Accept, accept)
