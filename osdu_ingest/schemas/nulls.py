"""Leaves out the keys of data and meta whose null the schema refuses, as the Workflow service would."""

from collections.abc import Iterator
from typing import Any

from osdu_ingest.common.json_text import members_of, pointer
from osdu_ingest.records.findings import Finding
from osdu_ingest.records.limits import MAX_FINDINGS_PER_RECORD
from osdu_ingest.records.references import Record
from osdu_ingest.schemas.validator import Validator

Steps = tuple[str | int, ...]


def without_refused_nulls(
    validator: Validator, record: Record, findings: list[Finding]
) -> tuple[Record, list[Finding]]:
    """What is left of a record with these findings, and the findings of that. The record is not changed."""
    nulls = {pointer(*steps): steps for block in ("data", "meta") for steps in _null_keys(record.get(block), (block,))}
    if nulls and len(findings) >= MAX_FINDINGS_PER_RECORD:
        findings = validator.findings(record, most=None)
    while nulls and findings:
        places = {finding.path for finding in findings}
        # A rule such as propertyNames or maxProperties blames the object, and not the key.
        refused = places & nulls.keys()
        suspects = refused or {path for path in nulls if path.rpartition("/")[0] in places}
        if not suspects:
            break
        rest = _without(record, [nulls.pop(path) for path in suspects])
        remaining = validator.findings(rest, most=None)
        if refused or len(remaining) < len(findings):
            record, findings = rest, remaining
    return record, findings


def _null_keys(value: Any, steps: Steps) -> Iterator[Steps]:
    for step, member in members_of(value):
        if member is None and type(step) is str:
            yield (*steps, step)
        elif type(member) is dict or type(member) is list:
            yield from _null_keys(member, (*steps, step))


def _without(value: Any, paths: list[Steps]) -> Any:
    below: dict[str | int, list[Steps]] = {}
    rest = value.copy()
    for path in paths:
        if len(path) == 1:
            del rest[path[0]]
        else:
            below.setdefault(path[0], []).append(path[1:])
    for step, inner in below.items():
        rest[step] = _without(value[step], inner)
    return rest
