"""A recurring load, week after week."""

import json
import random
from pathlib import Path

from benchmarks.stand_in import StandIn
from benchmarks.workloads import Workload
from osdu_ingest import AuthSettings, PlatformSettings, ingest
from osdu_ingest.testing import manifest


class Weeks:
    """Changes 1% of a workload's records each week."""

    def __init__(self, workload: Workload, seed: int) -> None:
        self._manifests = {path: json.loads(path.read_bytes()) for path in workload.files}
        self._records = [each for content in self._manifests.values() for each in content["ReferenceData"]]
        self._random, self.week = random.Random(seed), 1

    def write_next(self) -> None:
        """Put the next week's records into the workload's files."""
        self._change()
        for path, content in self._manifests.items():
            path.write_text(json.dumps(content))

    def skip_to(self, week: int, platform: StandIn) -> None:
        """Load only the changed records of each week, which leaves the same writes in the history in far less time."""
        variables = platform.environment()
        auth = AuthSettings(token=variables["OSDU_TOKEN"])
        settings = PlatformSettings(url=variables["OSDU_URL"], partition=variables["OSDU_PARTITION"], auth=auth)
        while self.week < week:
            changed = self._change()
            assert ingest(manifest(*changed), settings=settings).counts["updated"] == len(changed)

    def _change(self) -> list[dict]:
        self.week += 1
        changed = self._random.sample(self._records, len(self._records) // 100)
        for each in changed:
            each["data"]["AttributionRevision"] = str(self.week)
        return changed


def bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
