"""Writes the JSON Schemas of the trigger and the report from their models. `make schemas` runs it."""

import json
from pathlib import Path

from pydantic import BaseModel

from osdu_ingest.inputs.trigger import Trigger
from osdu_ingest.report.model import Report

MODELS: dict[str, type[BaseModel]] = {"trigger": Trigger, "report": Report}


def path_of(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.schema.json")


def text_of(name: str) -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **MODELS[name].model_json_schema()}
    return json.dumps(schema, indent=2) + "\n"


if __name__ == "__main__":
    for each in MODELS:
        path_of(each).write_text(text_of(each))
