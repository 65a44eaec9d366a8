"""Manifests together with the files that they describe, generated from a seed."""

import json
import random
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.workloads import Workload, official
from osdu_ingest.records.references import Record
from osdu_ingest.testing import manifest, reference

_WELLS, _WELLBORES, _PRODUCTS, _PRODUCT_BYTES = 4947, 6484, 12_786, 2.2e9
_LARGE_BYTES = 5e9
_PIECE_BYTES = 2**20


@dataclass
class Delivery:
    """A workload with files, and how much of each it has."""

    workload: Workload
    records: int
    files: int
    size: int


class Deliveries:
    """Writes deliveries to the disk. Each is removed when its `with` block ends."""

    def __init__(self, scratch: Path, seed: int, scale: float) -> None:
        self._scratch, self._seed, self._scale = scratch, seed, scale

    @contextmanager
    def like_tno(self) -> Iterator[Delivery]:
        """The counts and the total size of TNO's open data, with a manifest for each work product as it has."""
        counts = (round(count * self._scale) for count in (_WELLS, _WELLBORES, _PRODUCTS))
        well_count, wellbore_count, product_count = counts
        wells = [official("master-data--Well", str(each), {"FacilityName": f"W-{each}"}) for each in range(well_count)]
        wellbores = [
            official("master-data--Wellbore", str(each), {"WellID": reference(wells[each % well_count])})
            for each in range(wellbore_count)
        ]
        chance = random.Random(self._seed)
        weights = [chance.lognormvariate(0, 1.5) for _ in range(product_count)]  # most are small, and a few large
        bytes_per_weight = _PRODUCT_BYTES * self._scale / sum(weights)
        sizes = [max(round(weight * bytes_per_weight), 16) for weight in weights]
        with self._folder(sum(sizes)) as folder:
            (folder / "manifests/master-data.json").write_text(json.dumps(manifest(*wells, *wellbores)))
            for number, size in enumerate(sizes):
                _write_product(folder, number, size, chance, WellboreID=reference(wellbores[number % wellbore_count]))
            yield Delivery(Workload(folder), well_count + wellbore_count + 3 * product_count, product_count, sum(sizes))

    @contextmanager
    def one_large_file(self) -> Iterator[Delivery]:
        size = round(_LARGE_BYTES * self._scale)
        with self._folder(size) as folder:
            _write_product(folder, _PRODUCTS, size, random.Random(self._seed))
            yield Delivery(Workload(folder), 3, 1, size)

    @contextmanager
    def _folder(self, size: int) -> Iterator[Path]:
        needed = 2.2 * size  # the sandbox keeps a copy
        if (free := shutil.disk_usage(self._scratch).free) < needed:
            raise RuntimeError(f"This needs {needed / 1e9:.1f} GB in {self._scratch}, which has {free / 1e9:.1f} GB.")
        with tempfile.TemporaryDirectory(prefix="delivery-", dir=self._scratch) as folder:
            for name in "manifests", "logs":
                Path(folder, name).mkdir()
            yield Path(folder)


def _write_product(folder: Path, number: int, size: int, chance: random.Random, **log_data: str) -> None:
    name = f"{number}.las"
    with (folder / "logs" / name).open("wb") as file:
        piece = chance.randbytes(min(size, _PIECE_BYTES))
        file.writelines(piece[: size - start] for start in range(0, size, _PIECE_BYTES))
    (folder / f"manifests/{number}.json").write_text(json.dumps(manifest(*_product(name, log_data))))


def _product(name: str, log_data: dict[str, str]) -> list[Record]:
    source = {"FileSourceInfo": {"FileSource": "", "Name": name, "PreloadFilePath": f"s3://open-data/logs/{name}"}}
    file = official("dataset--File.Generic", "surrogate-key:file-1", {"DatasetProperties": source})
    data = {"Name": name, "Datasets": [reference(file)], **log_data}
    log = official("work-product-component--WellLog", "surrogate-key:wpc-1", data, "1.4.0")
    product = official("work-product--WorkProduct", "surrogate-key:wp", {"Name": name, "Components": [reference(log)]})
    return [file, log, product]
