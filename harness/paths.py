"""Where the command and the sample schemas are."""

import sys
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("osdu-ingest"))
SAMPLE_SCHEMAS = Path(__file__).parents[1] / "schemas" / "example"
