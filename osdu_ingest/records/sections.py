"""The sections of a manifest."""

from collections.abc import Iterable
from typing import Any

SECTIONS = ("ReferenceData", "MasterData")
_DATA_SECTION_BY_GROUP_TYPE = {
    "dataset": "Datasets",
    "work-product-component": "WorkProductComponents",
    "work-product": "WorkProduct",
}
DATA_SECTIONS = tuple(_DATA_SECTION_BY_GROUP_TYPE.values())


def manifest_of(section: str) -> str:
    """The place of the manifest that the section at this place belongs to."""
    suffixes = [f"/{name}" for name in SECTIONS] + [f"/Data/{name}" for name in DATA_SECTIONS]
    return next((section.removesuffix(suffix) for suffix in suffixes if section.endswith(suffix)), section)


def manifest_holding(records: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Takes pairs of kind and record, and gives a manifest with each record in the section for its kind."""
    manifest: dict[str, Any] = {"kind": "osdu:wks:Manifest:1.0.0"}
    for kind, record in records:
        group_type = kind.partition("--")[0].rpartition(":")[2]
        if group_type in _DATA_SECTION_BY_GROUP_TYPE:
            section = manifest.setdefault("Data", {}).setdefault(_DATA_SECTION_BY_GROUP_TYPE[group_type], [])
        else:
            section = manifest.setdefault("ReferenceData" if group_type == "reference-data" else "MasterData", [])
        section.append(record)
    if len(work_products := manifest.get("Data", {}).get("WorkProduct", [])) == 1:
        manifest["Data"]["WorkProduct"] = work_products[0]
    return manifest
