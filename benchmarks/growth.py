"""Inputs that are large or awkward in one way each. They use the sample kinds, and are written a record at a time."""

import json
import random
from collections.abc import Iterable
from pathlib import Path

from benchmarks.workloads import Workload
from osdu_ingest.records.references import Record
from osdu_ingest.testing import record, well


class GrowthInputs:
    """Writes the inputs of the section on memory and growth."""

    def __init__(self, folder: Path, seed: int) -> None:
        self._folder, self._seed = folder, seed

    def anonymous(self, megabytes: int, keyed: bool) -> Workload:
        """One file of records of 800 bytes. With keys, every second record names the one after it."""

        def one(number: int) -> Record:
            aliases = [{"AliasName": f"Alias {alias} of well {number:07}", "Rank": alias} for alias in range(9)]
            link = {"Twin": f"surrogate-key:{number + 1}"} if keyed and number % 2 == 0 else {}
            key = f"surrogate-key:{number}" if keyed else None
            return well(key, Name=f"Well {number:07}", ExtensionProperties={"Aliases": aliases, **link})

        pair = len(json.dumps([one(500_000), one(500_001)]))
        return self._write(f"anonymous-{keyed}", map(one, range(megabytes * 10**6 // pair * 2)))

    def invalid(self, count: int, files: int) -> Workload:
        each = count // files
        for file in range(files):
            numbers = range(file * each, (file + 1) * each)
            workload = self._write("growth-invalid", (well(str(number), Name=number) for number in numbers), file)
        return workload

    def numeric(self, count: int, megabytes: int) -> Workload:
        """Each number takes five bytes of compact text."""
        chance, values = random.Random(self._seed), [tenths / 10 for tenths in range(100, 1000)]
        records = (
            well(str(number), ExtensionProperties={"Samples": chance.choices(values, k=megabytes * 10**6 // 5)})
            for number in range(count)
        )
        return _again(self._write("numeric", records, separators=(",", ":")))

    def rejected_chain(self, length: int, root_first: bool) -> Workload:
        """No record has a kind, so each is both a cause of rejection and a dependant of one."""
        records = [well(f"surrogate-key:{number}", Next=f"surrogate-key:{number - 1}") for number in range(length)]
        del records[0]["data"]["Next"]
        for each in records:
            del each["kind"]
        return self._write(f"rejected-chain-{length}-{root_first}", records if root_first else records[::-1])

    def unique_items(self, count: int) -> Workload:
        items = [{"Name": f"Item {number}", "Depth": number} for number in range(count)]
        return self._write(f"unique-{count}", [record("master-data--List", "1", {"Items": items})])

    def unique_items_schemas(self) -> Path:
        items = {"type": "array", "uniqueItems": True, "items": {"type": "object"}}
        schema = {
            "$schema": "http://json-schema.org/draft-07/schema#",
            "x-osdu-schema-source": "example:wks:master-data--List:1.0.0",
            "type": "object",
            "properties": {"data": {"type": "object", "properties": {"Items": items}}},
        }
        folder = self._folder / "unique-schemas"
        folder.mkdir(exist_ok=True)
        (folder / "List.1.0.0.json").write_text(json.dumps(schema))
        return folder

    def long_numbers(self, count: int) -> Workload:
        records = (
            well(str(number), ExtensionProperties={"Nanoseconds": 17 * 10**17 + number}) for number in range(count)
        )
        return _again(self._write("long-numbers", records))

    def _write(
        self, name: str, records: Iterable[Record], number: int = 0, separators: tuple[str, str] | None = None
    ) -> Workload:
        folder = self._folder / name
        folder.mkdir(exist_ok=True)
        with (folder / f"{number:03}.json").open("w") as file:
            file.write('{"kind": "osdu:wks:Manifest:1.0.0", "MasterData": [')
            for position, each in enumerate(records):
                file.write(", " * bool(position) + json.dumps(each, separators=separators))
            file.write("]}")
        return Workload(folder)


def _again(workload: Workload) -> Workload:
    return Workload(workload.folder, loaded_before=workload.folder)
