"""Reads files, gives records their ids and checks each record on its own."""

from osdu_ingest.common.garbage import rare_garbage_collection
from osdu_ingest.common.threads import Pool
from osdu_ingest.schemas.catalog import Catalog
from osdu_ingest.schemas.source import MAX_CONCURRENT_FETCHES, SchemaSource
from osdu_ingest.stages.validate.feeder import SourceFeeder
from osdu_ingest.stages.validate.intake import Intake
from osdu_ingest.stages.validate.record_checker import RecordChecker
from osdu_ingest.state.load import Load
from osdu_ingest.state.meter import Meter, Step
from osdu_ingest.state.stages import Stage
from osdu_ingest.state.work_folder import PartWriter, WorkFolder

_FILES_HASHED_AT_ONCE = 8


def validate_records(work: WorkFolder, intake: Intake, schemas: SchemaSource | None, meter: Meter) -> Load:
    """Write one part of a load. Several calls, each with some of the sources, can run side by side.

    An outage is not raised but noted in the load's state.
    """
    load = write_part(work, intake, schemas, meter)
    load.state.measures.append(meter.measures())
    work.write(load, Stage.VALIDATE)
    return load


def write_part(work: WorkFolder, intake: Intake, schemas: SchemaSource | None, meter: Meter) -> Load:
    """Write the records' text and entries. The state is left for the caller to write."""
    meter.begin(Stage.VALIDATE.title, Step.PARSE)
    with (
        PartWriter(work) as part,
        Pool(MAX_CONCURRENT_FETCHES) as fetchers,
        Pool(_FILES_HASHED_AT_ONCE) as hashers,
        rare_garbage_collection(),
    ):
        catalog = Catalog(schemas, fetchers, meter) if schemas else None
        checker = RecordChecker(part, catalog, intake.partition, intake.options.reference_whitelist, meter)
        SourceFeeder(checker, intake, hashers, meter).read()
        load = checker.finish()
        load.state.partition, load.state.options = intake.partition, intake.option_values
        with meter.step(Step.WORK_FILES):
            load.parts = [part.finish(load)]
    return load
