"""The same records as a manifest, and as a table with its map."""

import csv
import json
from pathlib import Path
from typing import Any

from benchmarks.workloads import Workload

_REFERENCES = ("PropertyTypeID", "UnitQuantityID", "AcquisitionCompanyID")


def as_table(curves: Workload, folder: Path) -> tuple[Workload, Path]:
    """Every value of `data` gets a column, and references are bare keys. Gives the table and its map."""
    (file,) = curves.files
    records = json.loads(file.read_bytes())["ReferenceData"]
    folder.mkdir()
    with (folder / "curves.csv").open("w", newline="") as table:
        writer = csv.DictWriter(table, _cells(records[0]["data"]))
        writer.writeheader()
        writer.writerows(_cells(each["data"]) for each in records)
    map_file = folder.with_suffix(".json")
    map_file.write_text(json.dumps([records[0] | {"id": "{{Code}}", "data": _placeholders(records[0]["data"])}]))
    return Workload(folder, curves.outside), map_file


def _cells(data: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for name, value in data.items():
        if isinstance(value, dict):
            cells |= _cells(value, f"{name}.")
        else:
            cells[prefix + name] = value.split(":")[2] if name in _REFERENCES else value
    return cells


def _placeholders(data: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    return {
        name: _placeholders(value, f"{name}.") if isinstance(value, dict) else "{{" + prefix + name + "}}"
        for name, value in data.items()
    }
