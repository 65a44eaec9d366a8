"""Loads made by hand, so that a report's tests do not depend on what validation finds."""

from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.state.load import Entry, InputFile, Load, Outcome, State
from tests.support.builders import well_id

UNKNOWN_FIELD = Finding(
    Code.UNKNOWN_FIELD, "/data/WellId", "The schema has no field WellId.", "WellId", "Did you mean WellID?"
)
OFF_THE_GLOBE = Finding(Code.COORDINATES_OUT_OF_RANGE, "/data/Location", "The latitude 161.5 is out of range.")


def load_of(*outcomes):
    entries = [
        Entry(well_id(number), "osdu:wks:master-data--Well:1.0.0", "wells.json#/MasterData", number, 0, 0)
        for number in range(len(outcomes))
    ]
    return Load(
        entries=entries, state=State(outcomes=list(outcomes), inputs=[InputFile("wells.json", None, "0" * 64, 0)])
    )


def warned_load():
    load = load_of(Outcome.CREATED, Outcome.UNCHANGED, Outcome.DUPLICATE, Outcome.CREATED)
    load.warn(1, [OFF_THE_GLOBE, UNKNOWN_FIELD, UNKNOWN_FIELD])
    load.warn(0, [UNKNOWN_FIELD])
    load.warn(2, [UNKNOWN_FIELD])
    return load
