"""The third stage: write what differs from the platform, in dependency order."""

from collections.abc import Container, Sequence

from osdu_ingest.errors import IngestError, UsageError
from osdu_ingest.load import Load
from osdu_ingest.meter import Meter, Step
from osdu_ingest.platform.services import Platform
from osdu_ingest.saving.saver import Saver
from osdu_ingest.work import RecordTexts, WorkFolder


def save(
    work: WorkFolder, parts: Sequence[str], platform: Platform, meter: Meter, stored_later: Container[str] = ()
) -> Load:
    """Safe to run again at any point, since what is stored is read first. An outage is noted in the load's state.

    Stored records whose id is in `stored_later` are left alone as superseded. A load that was validated
    as a dry run writes nothing.
    """
    meter.begin("save", Step.WAIT_FOR_STORAGE)
    with meter.step(Step.WORK_FILES):
        work.forget(parts, "saved")
        load = work.read(parts, "checked")
    if load.state.outage:
        raise UsageError(f"The check of references did not finish, so run it again first: {load.state.outage}")
    with RecordTexts(work, load) as texts:
        try:
            with meter.step(Step.COMPARE):
                saver = Saver(load, texts, platform, meter, stored_later)
            saver.run()
        except IngestError as error:  # even a wrong setting, which shows only now, may come after some writes
            load.state.outage = str(error)
        finally:
            # Also when interrupted, so that the report can say how far the load got.
            load.state.measures.append(meter.measures())
            work.write(load, "saved")
    return load
