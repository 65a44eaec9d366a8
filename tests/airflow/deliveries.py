"""Files for the landing DAG, and what became of them."""

import json

from osdu_ingest.common.writing import write_atomically
from osdu_ingest.testing import manifest

DAY_1, DAY_2, DAY_3 = "2026-03-02", "2026-03-03", "2026-03-04"


def put(path, *records):
    with write_atomically(path) as file:
        file.write(json.dumps(manifest(*records)).encode())


def names(sandbox):
    return {record_id.rpartition(":")[2]: each["data"]["Name"] for record_id, each in sandbox.records().items()}
