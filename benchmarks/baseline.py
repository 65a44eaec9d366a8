"""The steps of OSDU's published review of its own pipeline, each done the plain way on the main workload.

Steps that would take minutes are timed on a sample and extrapolated.
"""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import jsonschema
import requests

from benchmarks.workloads import Workload
from harness.public_data import REFERENCE_VALUE_VARIABLES as VARIABLES
from osdu_ingest.records.references import Record, find_references


@dataclass
class Step:
    """The time that one method takes for one stage."""

    stage: str
    name: str
    seconds: float
    sampled: str = ""


class Baseline:
    """Does the steps against a sandbox, with plain requests and jsonschema."""

    def __init__(self, environment: dict[str, str]) -> None:
        self._url = environment["OSDU_URL"]
        self._headers = {
            "Authorization": f"Bearer {environment['OSDU_TOKEN']}",
            "data-partition-id": environment["OSDU_PARTITION"],
        }

    def steps(self, workload: Workload) -> Iterator[Step]:
        records = records_of(workload)
        schema = self._call("GET", f"schema-service/v1/schema/{records[0]['kind']}")
        plain = plain_schema(schema)
        yield _step("validate", "a validator per record", records, lambda each: jsonschema.validate(each, plain), 100)
        yield Step("validate", "a cached validator", cached_validation_seconds(records, lambda _: schema))

        per_record = [[each[:-1] for each in find_references(record)] for record in records]
        distinct = sorted({each for ids in per_record for each in ids})
        yield _step("check references", "a lookup per record", per_record, self._search, 20)
        yield _step("check references", "deduplicated", _batches(distinct, 1), self._search, 20)
        yield _step("check references", "batched", _batches(distinct, 1000), self._search)

        yield _step("save", "a save per record", _batches(records, 1), self._save, 40)
        yield _step("save", "batched", _batches(records, 500), self._save, 3)
        with ThreadPoolExecutor(8) as pool:
            yield _step(
                "save", "batched, 8 threads", [_batches(records, 500)], lambda all_: list(pool.map(self._save, all_))
            )

    def _search(self, ids: Sequence[str]) -> None:
        query = "id:({})".format(" OR ".join(map(json.dumps, ids)))
        body = {"kind": "*:*:*:*", "query": query, "returnedFields": ["id"], "limit": len(ids)}
        assert len(self._call("POST", "search/v2/query", body)["results"]) == len(ids)

    def _save(self, records: Sequence[Record]) -> None:
        self._call("PUT", "storage/v2/records", records)

    def _call(self, method: str, path: str, body: Any = None) -> Any:
        response = requests.request(method, f"{self._url}/api/{path}", json=body, headers=self._headers, timeout=60)
        response.raise_for_status()
        return response.json()


def cached_validation_seconds(records: list[Record], schema_of: Callable[[str], Any]) -> float:
    """jsonschema with one validator per kind, on records and schemas that are already parsed."""
    schemas = {kind: plain_schema(schema_of(kind)) for kind in {record["kind"] for record in records}}
    started = time.perf_counter()
    formats = jsonschema.Draft7Validator.FORMAT_CHECKER
    validators = {kind: jsonschema.Draft7Validator(schemas[kind], format_checker=formats) for kind in schemas}
    for record in records:
        list(validators[record["kind"]].iter_errors(record))
    return time.perf_counter() - started


def plain_schema(schema: Any) -> Any:
    """Without the embedded `$id`s, which would break its references."""
    return json.loads(json.dumps(schema).replace('"$id"', '"x-id"'))


def records_of(workload: Workload) -> list[Record]:
    records = []
    for path in workload.files:
        text = path.read_text(encoding="utf-8")
        for name, value in (VARIABLES | {"NAMESPACE": "opendes"}).items():
            text = text.replace(f"{{{{{name}}}}}", value)
        if isinstance(content := json.loads(text), dict):
            records += content.get("ReferenceData", [])
    return records


def _batches(items: Sequence[Any], size: int) -> list[Sequence[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _step(stage: str, name: str, items: Sequence[Any], do: Callable[[Any], object], sample: int | None = None) -> Step:
    chosen = items[:sample]
    started = time.perf_counter()
    for item in chosen:
        do(item)
    seconds = (time.perf_counter() - started) * len(items) / len(chosen)
    return Step(stage, name, seconds, f"{len(chosen)} of {len(items):,}" if sample else "")
