"""Loads generated from a seed, for OSDU's official schemas."""

import json
import random
import string
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from osdu_ingest.records.references import Record
from osdu_ingest.schemas.folder import SchemaFolder
from osdu_ingest.testing import manifest, record, reference

MAIN_RECORDS = 42_917


@dataclass
class Workload:
    """A folder of manifests, and what the platform must hold before it is loaded."""

    folder: Path
    outside: list[str] = field(default_factory=list)  # ids that the platform holds beforehand
    loaded_before: Path | None = None

    @property
    def files(self) -> list[Path]:
        return sorted(self.folder.rglob("*.json"))

    @property
    def size(self) -> int:
        return sum(path.stat().st_size for path in self.files)


class Generator:
    """Writes each workload into a folder of its own."""

    def __init__(self, folder: Path, data: Path, seed: int) -> None:
        """`data` holds OSDU's public test data, unpacked."""
        self._folder, self._data, self._seed = folder, data, seed

    def log_curve_types(
        self, count: int = MAIN_RECORDS, outside: int = 2000, files: int = 1, first: int = 0
    ) -> Workload:
        name, each = f"curves-{count}-{outside}-{first}", count // files
        for number in range(files):
            self._write(name, manifest(*self._curves(first + number * each, each, outside)), number)
        return Workload(self._folder / name, _curve_targets(outside))

    def again(self, changed_share: float = 0) -> Workload:
        first = self.log_curve_types()
        records = list(self._curves(0, MAIN_RECORDS, 2000))
        for each in random.Random(self._seed).sample(records, round(changed_share * len(records))):
            each["data"]["Description"] += " Revised."
        return Workload(self._write(f"changed-{changed_share}", manifest(*records)), first.outside, first.folder)

    def all_invalid(self) -> Workload:
        records = list(self._curves(0, MAIN_RECORDS, 2000))
        for number, each in enumerate(records):
            each["data"] |= [{"Code": number}, {"CommitDate": "2021-02-30"}, {"UnitQuantityID": "L"}][number % 3]
        return Workload(self._write("invalid", manifest(*records)))

    def work_products(self, count: int = 1000, curves: int = 12) -> Workload:
        words = self._words(0)
        wellbores = [f"opendes:master-data--Wellbore:{number}" for number in range(max(count // 5, 1))]
        units = [f"opendes:reference-data--UnitOfMeasure:unit-{number}" for number in range(40)]
        manifests = []
        for number in range(count):
            source = {"FileSourceInfo": {"FileSource": f"/logs/{number}.las", "FileSize": str(number * 977)}}
            file = official("dataset--File.Generic", "surrogate-key:file-1", {"DatasetProperties": source})
            log_data = {
                "Name": words(3),
                "WellboreID": f"{wellbores[number % len(wellbores)]}:",
                "Datasets": [reference(file)],
                "Curves": [
                    {
                        "CurveID": f"curve-{curve}",
                        "Mnemonic": words(1).upper(),
                        "TopDepth": 100.5 + curve,
                        "BaseDepth": 3000.25 + number,
                        "CurveUnit": f"{units[(number + curve) % len(units)]}:",
                        "DepthUnit": f"{units[0]}:",
                    }
                    for curve in range(curves)
                ],
            }
            log = official("work-product-component--WellLog", "surrogate-key:wpc-1", log_data, "1.4.0")
            product_data = {"Name": words(3), "Components": [reference(log)]}
            manifests.append(
                manifest(file, log, official("work-product--WorkProduct", "surrogate-key:wp", product_data))
            )
        return Workload(self._write(f"work-products-{count}-{curves}", manifests), wellbores + units)

    def reference_values(self) -> Workload:
        absent = (self._data / "reference-values-absent-ids.txt").read_text().split()
        return Workload(self._data / "reference-values", absent)

    def large_records(self, count: int = 200) -> Workload:
        """Marker sets of 200 KB."""
        words = self._words(0)
        records = [
            official(
                "work-product-component--WellboreMarkerSet",
                f"set-{number}",
                {"Markers": [{"MarkerName": words(3), "MarkerMeasuredDepth": depth * 1.5} for depth in range(3000)]},
            )
            for number in range(count)
        ]
        return Workload(self._write("large", manifest(*records)))

    def many_kinds(self, kinds: int = 400, each: int = 50) -> Workload:
        """Master data and components, whose schemas are the large ones. A third lack a required property."""
        words = self._words(0)
        wanted = (":master-data--", ":work-product-component--")
        known = SchemaFolder(self._data / "osdu-schemas").kinds()
        chosen = [kind for kind in known if any(group in kind for group in wanted) and "--Generic" not in kind][:kinds]
        records = [
            record(kind.split(":")[2], f"{kind.split(':')[3]}-{number}", {"Source": words(100)}, kind=kind)
            for kind in chosen
            for number in range(each)
        ]
        return Workload(self._write("kinds", manifest(*records)))

    def deep_chain(self, depth: int = 5000) -> Workload:
        words = self._words(0)
        records = [official("master-data--Wellbore", str(number), {"Source": words(90)}) for number in range(depth)]
        for child, parent in pairwise(records):
            child["data"]["KickOffWellbore"] = reference(parent)
        return Workload(self._write("chain", manifest(*records)))

    def _curves(self, first: int, count: int, outside: int) -> Iterable[Record]:
        words, targets = self._words(first), _curve_targets(outside)
        properties, quantities, companies = targets[0::3], targets[1::3], targets[2::3]
        for number in range(first, first + count):
            code = f"{words(1).upper()}{number}"
            data = {
                "Name": words(3),
                "Code": code,
                "ID": code,
                "Description": words(22),
                "Source": "Workbook Resources/LogCurveType.1.1.0.xlsx",
                "AttributionAuthority": "Energistics",
                "AttributionRevision": "3.0",
                "CommitDate": "2021-02-25T09:18:48+01:00",
                "InactiveIndicator": False,
                "PropertyType": {"PropertyTypeID": f"{properties[number % len(properties)]}:", "Name": words(2)},
                "UnitQuantityID": f"{quantities[number % len(quantities)]}:",
                "AcquisitionCompanyID": f"{companies[number % len(companies)]}:",
            }
            yield official("reference-data--LogCurveType", code, data, "1.1.0")

    def _words(self, stream: int) -> Callable[[int], str]:
        chance = random.Random(f"{self._seed}-{stream}")
        vocabulary = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9))) for _ in range(5000)]
        return lambda count: " ".join(chance.choices(vocabulary, k=count))

    def _write(self, name: str, content: Any, number: int = 0) -> Path:
        (self._folder / name).mkdir(exist_ok=True)
        (self._folder / name / f"{number:03}.json").write_text(json.dumps(content))
        return self._folder / name


def official(entity_type: str, key: str, data: dict[str, Any], version: str = "1.0.0") -> Record:
    return record(entity_type, key, data, kind=f"osdu:wks:{entity_type}:{version}")


def _curve_targets(count: int) -> list[str]:
    types = ("PropertyType", "UnitQuantity", "StandardsOrganisation")
    return [f"opendes:reference-data--{types[number % 3]}:value-{number}" for number in range(count)]
