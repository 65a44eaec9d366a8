"""jsonschema's verdict on a value, put as findings that name the path, the value and the rule."""

import re
from collections.abc import Iterator
from typing import Any

from jsonschema import FormatChecker, ValidationError

from osdu_ingest.common.json_text import excerpt, general_pointer, pointer
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.records.ids import MAX_ID_BYTES, is_typed_id
from osdu_ingest.schemas.formats import EXAMPLES, FORMATS, is_date_time
from osdu_ingest.schemas.keywords import Keywords
from osdu_ingest.schemas.patterns import Patterns, SlowMatch


def _format_checker() -> FormatChecker:
    checker = FormatChecker(formats=())
    for name, is_valid in FORMATS.items():
        checker.checks(name)(lambda value, is_valid=is_valid: not isinstance(value, str) or is_valid(value))
    return checker


_FORMAT_CHECKER = _format_checker()


class ViolationFinder:
    """Decides and explains what the compiled check did not accept."""

    def __init__(self, schema: Any, keywords: Keywords) -> None:
        self._keywords = keywords
        self._validator = keywords.validator_class(schema, format_checker=_FORMAT_CHECKER)

    def findings(self, value: Any, steps: tuple[str, ...]) -> Iterator[Finding]:
        seen = set()
        try:
            for error in self._validator.iter_errors(value):
                for finding in _explain(error, steps, self._keywords):
                    if finding not in seen:
                        seen.add(finding)
                        yield finding
        except SlowMatch as slow:
            message = f"The pattern {slow.pattern} takes too long to judge {excerpt(slow.text)}."
            hint = "The value probably does not match. Correct it, or simplify the pattern."
            yield Finding(Code.UNUSABLE_SCHEMA, pointer(*steps), message, f"slow pattern {slow.pattern}", hint)


def _explain(error: ValidationError, prefix: tuple[str, ...], keywords: Keywords) -> Iterator[Finding]:
    steps: list[Any] = [*prefix, *error.absolute_path]
    rule = error.validator
    value: Any = error.instance
    demand: Any = error.validator_value
    if error.context:
        for nearer in _nearest_alternative(error.context):
            yield from _explain(nearer, prefix, keywords)
    elif rule == "required":
        yield from (
            _finding([*steps, name], "is missing", f"{excerpt(name)} is required but missing.")
            for name in demand
            if name not in value
        )
    elif rule == "additionalProperties":
        for name in keywords.unlisted(value, error.schema):
            yield _finding([*steps, name], "is not allowed", f"The key {excerpt(name)} is not allowed here.")
    else:
        breach = _breach(rule, demand)
        in_short = "does not match its pattern" if rule == "pattern" else breach.partition(", such as")[0]
        yield _finding(steps, in_short, f"{excerpt(value)} {breach}.", _hint(rule, demand, value, keywords.patterns))


def _finding(steps: list[Any], in_short: str, message: str, hint: str | None = None) -> Finding:
    subject = f"{general_pointer(*steps) or '/'} {in_short}"
    return Finding(Code.SCHEMA_VIOLATION, pointer(*steps), message, subject, hint)


def _nearest_alternative(errors: list[ValidationError]) -> list[ValidationError]:
    """The errors of the branch that was probably meant: its type and `const` fit, and little else fails."""
    branches: dict[Any, list[ValidationError]] = {}
    for error in errors:
        branches.setdefault(error.relative_schema_path[0] if error.relative_schema_path else None, []).append(error)

    def distance(branch: list[ValidationError]) -> tuple[bool, bool, int, int]:
        wrong_type = any(error.validator == "type" and not error.relative_path for error in branch)
        faults = [error for error in branch if error.instance is not None]  # a null may yet be left out
        return wrong_type, any(error.validator in ("const", "enum") for error in faults), len(faults), len(branch)

    return min(branches.values(), key=distance)


def _breach(rule: Any, demand: Any) -> str:
    match rule:
        case "type":
            return f"is not of type {' or '.join(demand) if isinstance(demand, list) else demand}"
        case "pattern":
            return f"does not match the pattern {demand}"
        case "format":
            return f"is not in the format {demand}, such as {EXAMPLES[demand]}"
        case "oneOf":
            return "fits more than one alternative of a oneOf"
        case None:
            return "is not allowed here"
    return f"breaks the rule {rule}: {excerpt(demand, 300)}"


def _hint(rule: Any, demand: Any, value: Any, patterns: Patterns) -> str | None:
    if value is None:
        return "Leave it out rather than set it to null."
    if isinstance(value, str) and len(value) > 2 * MAX_ID_BYTES:
        return None  # a hint repeats the value whole
    if rule == "pattern" and is_typed_id(value) and patterns[demand](f"{value}:"):
        return f"A reference ends in a colon: {value}:"
    if rule == "format" and demand == "date-time":
        return _date_time_hint(value)
    if rule == "type" and demand == "string" and isinstance(value, int | float):
        return f'Put it in quotes: "{excerpt(value)}"'
    return None


def _date_time_hint(value: str) -> str | None:
    respelt = re.sub(r"([+-]\d\d)(\d\d)$", r"\1:\2", value.strip().replace(" ", "T", 1))
    guesses = {
        respelt: "Write",
        f"{respelt}Z": "It lacks a time zone; for UTC write",
        f"{respelt}T00:00:00Z": "It lacks a time; for midnight UTC write",
    }
    return next((f"{words} {guess}" for guess, words in guesses.items() if is_date_time(guess)), None)
