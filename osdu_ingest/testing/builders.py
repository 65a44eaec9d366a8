"""Records and manifests of the sample kinds, which are valid unless you change them."""

from typing import Any

from osdu_ingest.records.ids import SURROGATE_PREFIX, reference_to
from osdu_ingest.records.references import Record
from osdu_ingest.records.sections import manifest_holding

PARTITION = "opendes"


def record(entity_type: str, key: str | None, data: dict[str, Any], **top_level: Any) -> Record:
    """`key` is the id's last part, a surrogate key, or None for no id. Keywords replace top-level keys."""
    identity = (
        {} if key is None else {"id": key if key.startswith(SURROGATE_PREFIX) else f"{PARTITION}:{entity_type}:{key}"}
    )
    return {
        **identity,
        "kind": f"example:wks:{entity_type}:1.0.0",
        "acl": {role: [f"data.default.{role}@{PARTITION}.example.com"] for role in ("owners", "viewers")},
        "legal": {"legaltags": [f"{PARTITION}-public"], "otherRelevantDataCountries": ["NO"]},
        "data": data,
        **top_level,
    }


def reference(target: Record) -> str:
    """What another record writes to refer to this one."""
    target_id: str = target["id"]
    return target_id if target_id.startswith(SURROGATE_PREFIX) else reference_to(target_id)


def well(key: str | None, **data: Any) -> Record:
    return record("master-data--Well", key, {"Name": "Well", **data})


def wellbore(key: str | None, of: Record, **data: Any) -> Record:
    return record("master-data--Wellbore", key, {"Name": "Wellbore", "WellID": reference(of), **data})


def work_product(name: str) -> list[Record]:
    """A dataset, a log and their WorkProduct, linked by surrogate keys that are the same on every call."""
    properties = {"FileSourceInfo": {"FileSource": f"/logs/{name}.las"}}
    file = record("dataset--File.Generic", "surrogate-key:file", {"DatasetProperties": properties})
    log = record("work-product-component--WellLog", "surrogate-key:log", {"Name": name, "Datasets": [reference(file)]})
    product = record(
        "work-product--WorkProduct", "surrogate-key:product", {"Name": name, "Components": [reference(log)]}
    )
    return [file, log, product]


def manifest(*records: Record) -> dict[str, Any]:
    """Each record goes into the section of its kind."""
    return manifest_holding((str(each.get("kind")), each) for each in records)
