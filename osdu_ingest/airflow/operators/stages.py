"""One operator for each of the three stages."""

from typing import TYPE_CHECKING, Any

from osdu_ingest.airflow import incumbent, xcom
from osdu_ingest.airflow.operators.base import VALIDATE_TASK_ID, LoadFailed, OsduOperator
from osdu_ingest.airflow.run import Run
from osdu_ingest.errors import PlatformError, UsageError
from osdu_ingest.load import Load, State
from osdu_ingest.reading.sources import Source
from osdu_ingest.settings import LoadOptions
from osdu_ingest.wording import counted

if TYPE_CHECKING:
    from osdu_ingest.landing.shares import Share
    from osdu_ingest.platform.services import Platform


class _StageOperator(OsduOperator):
    def conclude(self, run: Run, load: Load, before: State | None = None, with_stored: bool = False) -> None:
        lists = xcom.Lists(load, run.config.xcom_ids)
        run.push(skipped_ids=lists.skipped(load.state, before))
        if with_stored:
            run.push(record_ids=lists.stored())
        run.push_omitted(lists)
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in load.counts().items() if count)
        self.log.info("After this stage: %s.", counts or "no records")
        if load.state.outage:
            raise PlatformError(load.state.outage)


class OsduValidateOperator(_StageOperator):
    """Reads the trigger's manifest and checks each record on its own. Override `sources` to read something else."""

    share: "Share | None" = None

    def sources(self, run: Run, platform: "Platform") -> list[Source]:
        manifest = _manifest(run)
        if isinstance(manifest, str) and not manifest.lstrip().startswith(("{", "[")):
            raise UsageError("The trigger's manifest is text, not JSON. Osdu_ingest_by_reference takes a dataset id.")
        return [Source.of_value("manifest", manifest)]

    def carry_out(self, run: Run) -> None:
        from osdu_ingest.stages.validate import validate_records

        values = {name: getattr(run.order, name) for name in LoadOptions.model_fields}
        values["reference_whitelist"] = [*run.order.reference_whitelist, *incumbent.reference_whitelist()]
        options = LoadOptions.of(**values)
        with self.connect(run) as platform:
            sources, partition = self.sources(run, platform), platform.settings.partition
            load = validate_records(run.work, sources, options, partition, platform.schemas, platform.client.meter)
        xcom.push_part(run.ti, load.parts[0], self.share)
        self.conclude(run, load)


class OsduValidateDatasetOperator(OsduValidateOperator):
    """Validates the file of the dataset whose id is the trigger's manifest. A list of ids is one load."""

    def sources(self, run: Run, platform: "Platform") -> list[Source]:
        manifest = _manifest(run)
        ids = manifest if isinstance(manifest, list) else [manifest]
        if not ids or not all(isinstance(each, str) for each in ids):
            raise UsageError("The trigger's manifest must be a dataset id. Osdu_ingest takes the manifest itself.")
        return [platform.dataset(dataset_id) for dataset_id in dict.fromkeys(map(str, ids))]


class _LaterStageOperator(_StageOperator):
    def __init__(self, *, validate_task_id: str = VALIDATE_TASK_ID, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.validate_task_id = validate_task_id


class OsduCheckReferencesOperator(_LaterStageOperator):
    """Treats all that was validated as one load, and rejects records whose references or legal tags do not hold."""

    def carry_out(self, run: Run) -> None:
        from osdu_ingest.stages.check import check_references

        parts = xcom.require_parts(run.ti, self.validate_task_id)
        with self.connect(run) as platform:
            load = check_references(run.work, parts, run.order, platform, platform.client.meter)
        self.conclude(run, load, run.work.read_state(parts, "validated"))


class OsduSaveOperator(_LaterStageOperator):
    """Stores what is sound and differs. If any stage rejected something, it then fails without a retry."""

    def save(self, run: Run, parts: list[str], platform: "Platform") -> Load:
        from osdu_ingest.stages.save import save

        return save(run.work, parts, platform, platform.client.meter)

    def carry_out(self, run: Run) -> None:
        parts = xcom.require_parts(run.ti, self.validate_task_id)
        with self.connect(run) as platform:
            load = self.save(run, parts, platform)
        self.conclude(run, load, run.work.read_state(parts, "checked"), with_stored=True)
        records, files = len(load.state.findings), sum(1 for note in load.state.files if note.finding)
        if not load.state.files_read and (files or run.order.files):
            raise LoadFailed("No input was readable. The report says why.")
        if (records or files) and not (run.order.allow_rejections or run.config.allow_rejections):
            lost = " and ".join(counted(n, noun) for n, noun in ((records, "record"), (files, "file")) if n)
            rest = "would be stored" if load.state.dry_run else "is stored"
            raise LoadFailed(f"Rejected {lost}; the rest {rest}. The report says why.")


def _manifest(run: Run) -> object:
    if run.order.files:
        raise UsageError("This DAG takes a manifest. Osdu_ingest_landing loads files.")
    if run.order.manifest is None:
        raise UsageError("The trigger has no manifest, neither at its top nor in execution_context.")
    return run.order.manifest
