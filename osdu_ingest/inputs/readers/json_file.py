"""A file that is one JSON value."""

from osdu_ingest.common.json_faults import explain_fault
from osdu_ingest.common.json_text import to_utf8
from osdu_ingest.inputs.found_records import RecordText
from osdu_ingest.inputs.readers import Reader
from osdu_ingest.inputs.shapes import records_in_value
from osdu_ingest.records.findings import Code, Finding


class JsonReader(Reader):
    """Reads a manifest, a record, a trigger body or a list of them."""

    suffixes = (".json",)

    def manifests(self) -> list[list[RecordText]]:
        self.content = to_utf8(self.content)
        document = records_in_value(f"{self.name}#", self.content, self.context.judge_trigger)
        self.refused = document.refused
        return document.manifests

    def explain(self, error: ValueError) -> Finding:
        return Finding(Code.INVALID_JSON, "", f"The file is not valid JSON: {explain_fault(self.content, error)}.")
