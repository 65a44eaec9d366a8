"""One operator for each stage."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from osdu_ingest.airflow import incumbent, xcom
from osdu_ingest.airflow.config import open_location
from osdu_ingest.airflow.operators.base import LoadFailed, OsduOperator, raise_outage
from osdu_ingest.airflow.run import Run
from osdu_ingest.common.phrases import counted
from osdu_ingest.errors import UsageError
from osdu_ingest.inputs.data_folder import DataFolder
from osdu_ingest.inputs.sources import Input, Source, find_sources, is_url
from osdu_ingest.landing.markers import is_marker
from osdu_ingest.settings import LoadOptions
from osdu_ingest.state.load import Load, State
from osdu_ingest.state.stages import Stage

if TYPE_CHECKING:
    from osdu_ingest.landing.shares import Share
    from osdu_ingest.platform.services import Platform
    from osdu_ingest.stages.pipeline import Job

_FILES_NAMED = 10


class StageOperator(OsduOperator):
    """Runs one stage, and lists in XCom what it rejected."""

    stage: ClassVar[Stage]

    def push_lists(self, run: Run, lists: xcom.Lists, load: Load, before: State | None) -> None:
        run.push(skipped_ids=lists.skipped(load.state, before))

    def conclude(self, run: Run, load: Load, before: State | None = None) -> None:
        lists = xcom.Lists(load, run.config.xcom_ids)
        self.push_lists(run, lists, load, before)
        run.push_omitted(lists)
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in load.counts().items() if count)
        self.log.info("After this stage: %s.", counts or "no records")
        raise_outage(load)


class OsduValidateOperator(StageOperator):
    """Reads the input and checks each record on its own. The later stages take its partition and options.

    :param inputs: A file, folder or URL, or a list of them, to read in place of the trigger's manifest. (templated)
    :param partition: The data partition, unless the trigger names one. Default: the connection's. (templated)
    :param options: Fields of LoadOptions, for those that the trigger leaves at their default. (templated)
    """

    stage = Stage.VALIDATE
    template_fields: Sequence[str] = (*OsduOperator.template_fields, "inputs", "partition", "options")
    share: "Share | None" = None

    def __init__(
        self,
        *,
        inputs: str | Sequence[str] | None = None,
        partition: str | None = None,
        options: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.inputs, self.partition, self.options = inputs, partition, options

    def sources(self, run: Run, platform: "Platform") -> Input | Source | Iterable[Input | Source]:
        """Override it to read something else. Return what `ingest` takes: paths, URLs or parsed JSON.

        `run.context` is the task's context, and `platform` has the services' clients.
        """
        if self.inputs is not None:
            if run.order.manifest is not None or run.order.files:
                raise UsageError("This DAG reads its own inputs, so the trigger may name no manifest or files.")
            return self.inputs
        manifest = _manifest(run)
        if isinstance(manifest, str) and not manifest.lstrip().startswith(("{", "[")):
            raise UsageError("The trigger's manifest is text, not JSON. Osdu_ingest_by_reference takes a dataset id.")
        return Source.of_value("manifest", manifest)

    def data_folder(self, run: Run) -> DataFolder | None:
        """Where to look for datasets' files, in a DAG that uploads them."""
        return None

    def carry_out(self, run: Run) -> None:
        from osdu_ingest.inputs.remote import url_source
        from osdu_ingest.stages.validate.data_sources import validate_without_data
        from osdu_ingest.stages.validate.intake import Intake
        from osdu_ingest.stages.validate.stage import validate_records

        options = self._load_options(run)
        with self.connect(run, partition=self.partition or None) as platform:
            meter, partition = platform.client.meter, platform.settings.partition
            download = partial(url_source, platform=platform, meter=meter)
            sources = find_sources(_as_inputs(self.sources(run, platform)), download)
            files = self.data_folder(run)
            validate = partial(validate_records, run.work, schemas=platform.schemas, meter=meter)
            intake = Intake(sources, options, partition, files)
            load = validate_without_data(validate, intake, run.work, files.path if files else None)
        xcom.push_part(run.ti, load.parts[0], partition, self.share)
        self.conclude(run, load)

    def _load_options(self, run: Run) -> LoadOptions:
        values = dict(self.options or {})
        for name, field in LoadOptions.model_fields.items():
            if (given := getattr(run.order, name)) != field.default:
                values[name] = given
        values["reference_whitelist"] = [*values.get("reference_whitelist", ()), *incumbent.reference_whitelist()]
        return LoadOptions.of(**values)


class OsduValidateDatasetOperator(OsduValidateOperator):
    """Validates the file of the dataset whose id is the trigger's manifest. A list of ids is one load."""

    def sources(self, run: Run, platform: "Platform") -> list[Source]:
        from osdu_ingest.inputs.remote import dataset_source

        manifest = self.inputs or _manifest(run)
        ids = manifest if isinstance(manifest, list | tuple) else [manifest]
        if not ids or not all(isinstance(each, str) for each in ids):
            raise UsageError("The trigger's manifest must be a dataset id. Osdu_ingest takes the manifest itself.")
        return [dataset_source(dataset_id, platform) for dataset_id in dict.fromkeys(map(str, ids))]


class LaterStageOperator(StageOperator):
    """Runs a stage on what the validating task left in the work folder.

    :param validate_task_id: That task's id.
    """

    def __init__(self, *, validate_task_id: str = Stage.VALIDATE.task_id, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.validate_task_id = validate_task_id

    def run_stage(self, run: Run, parts: list[str], job: "Job") -> Load:
        from osdu_ingest.stages.pipeline import run_stage

        return run_stage(self.stage, parts, job)

    def carry_out(self, run: Run) -> None:
        parts = xcom.require_parts(run.ti, self.validate_task_id)
        with self.job(run, parts, xcom.pull_partition(run.ti, self.validate_task_id)) as job:
            load = self.run_stage(run, parts, job)
        self.conclude(run, load, run.work.read_state(parts, self.stage.earlier[-1]))


class OsduCheckReferencesOperator(LaterStageOperator):
    """Treats all that was validated as one load, and rejects records whose references or legal tags do not hold."""

    stage = Stage.CHECK


class OsduSaveOperator(LaterStageOperator):
    """Stores what is sound and differs. If any stage rejected something, it then fails without a retry."""

    stage = Stage.SAVE

    def push_lists(self, run: Run, lists: xcom.Lists, load: Load, before: State | None) -> None:
        super().push_lists(run, lists, load, before)
        run.push(record_ids=lists.stored())
        run.push_history_run(load.state.run)

    def conclude(self, run: Run, load: Load, before: State | None = None) -> None:
        super().conclude(run, load, before)
        status, files = load.status(), sum(1 for note in load.state.files if note.finding)
        if status == "no-input":
            unread = [note.source for note in load.state.files if note.finding or not is_marker(note.source)]
            if unread or run.order.files:  # an interval may well have nothing to load
                raise LoadFailed(f"No input was readable{_listed(unread)}. The report says why.")
        if status == "rejections" and not run.allows_rejections:
            records = len(load.state.findings)
            lost = " and ".join(counted(n, noun) for n, noun in ((records, "record"), (files, "file")) if n)
            rest = "would be stored" if load.state.dry_run else "is stored"
            raise LoadFailed(f"Rejected {lost}; the rest {rest}. The report says why.")


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _FILES_NAMED:,} more" if len(names) > _FILES_NAMED else ""
    return f": {', '.join(names[:_FILES_NAMED])}{more}" if names else ""


def _as_inputs(given: Any) -> list[Any]:
    """A list of nothing but JSON objects is one input, so that its surrogate keys hold throughout."""
    items = list(given) if isinstance(given, list | tuple | set | Iterator) else [given]
    if items and all(isinstance(item, dict) for item in items):
        return [items] if len(items) > 1 else items
    return [open_location(item) if isinstance(item, str) and not is_url(item) else item for item in items]


def _manifest(run: Run) -> object:
    if run.order.files:
        raise UsageError("This DAG takes a manifest. Osdu_ingest_landing loads files.")
    if run.order.manifest is None:
        raise UsageError("The trigger has no manifest, neither at its top nor in execution_context.")
    return run.order.manifest
