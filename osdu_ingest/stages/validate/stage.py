"""Reads files, gives records their ids and checks each record on its own."""

from collections.abc import Sequence

from osdu_ingest.common.garbage import rare_garbage_collection
from osdu_ingest.common.threads import Pool
from osdu_ingest.inputs.data_folder import DataFolder
from osdu_ingest.inputs.sources import Source
from osdu_ingest.inputs.tables.options import TableOptions
from osdu_ingest.schemas.catalog import Catalog
from osdu_ingest.schemas.source import MAX_CONCURRENT_FETCHES, SchemaSource
from osdu_ingest.settings import LoadOptions
from osdu_ingest.stages.validate.attachments import Attacher
from osdu_ingest.stages.validate.feeder import SourceFeeder
from osdu_ingest.stages.validate.record_checker import RecordChecker
from osdu_ingest.state.load import Load
from osdu_ingest.state.meter import Meter, Step
from osdu_ingest.state.stages import Stage
from osdu_ingest.state.work_folder import PartWriter, WorkFolder

_FILES_READ_AT_ONCE = 8


def validate_records(
    work: WorkFolder,
    sources: Sequence[Source],
    options: LoadOptions,
    partition: str | None,
    schemas: SchemaSource | None,
    meter: Meter,
    files: DataFolder | None = None,
    tables: TableOptions | None = None,
) -> Load:
    """Write one part of a load. Several calls, each with some of the files, can run side by side.

    Without a partition, ids may be in any. An outage is not raised but noted in the load's state.
    """
    load = write_part(work, sources, options, partition, schemas, meter, files, tables)
    load.state.measures.append(meter.measures())
    work.write(load, Stage.VALIDATE)
    return load


def write_part(
    work: WorkFolder,
    sources: Sequence[Source],
    options: LoadOptions,
    partition: str | None,
    schemas: SchemaSource | None,
    meter: Meter,
    files: DataFolder | None = None,
    tables: TableOptions | None = None,
) -> Load:
    """Write the records' text and entries. The state is left for the caller to write."""
    meter.begin(Stage.VALIDATE.title, Step.PARSE)
    with (
        PartWriter(work) as part,
        Pool(MAX_CONCURRENT_FETCHES) as pool,
        Pool(_FILES_READ_AT_ONCE) as readers,
        rare_garbage_collection(),
    ):
        catalog = Catalog(schemas, pool, meter) if schemas else None
        checker = RecordChecker(part, catalog, partition, options.reference_whitelist, meter)
        attacher = Attacher(files, readers) if files else None
        SourceFeeder(checker, options, partition, meter, attacher, tables).read(sources)
        load = checker.finish()
        load.state.partition, load.state.options = partition, options.model_dump(include=set(LoadOptions.model_fields))
        with meter.step(Step.WORK_FILES):
            load.parts = [part.finish(load)]
    return load
