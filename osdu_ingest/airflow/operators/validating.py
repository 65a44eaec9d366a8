"""The operators that read a load's input and check each record on its own."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from osdu_ingest.airflow import incumbent, xcom
from osdu_ingest.airflow.config import open_location
from osdu_ingest.airflow.operators.base import OsduOperator
from osdu_ingest.airflow.operators.stages import StageOperator
from osdu_ingest.airflow.run import Run
from osdu_ingest.errors import UsageError
from osdu_ingest.inputs.data_folder import DataFolder
from osdu_ingest.inputs.sources import Input, Source, find_sources, is_url
from osdu_ingest.settings import LoadOptions
from osdu_ingest.state.load import Load
from osdu_ingest.state.stages import Stage

if TYPE_CHECKING:
    from osdu_ingest.landing.shares import Share
    from osdu_ingest.platform.services import Platform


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
        load = self.validate(run)
        xcom.push_part(run.ti, load.parts[0], load.state.partition, self.share)
        self.conclude(run, load)

    def validate(self, run: Run) -> Load:
        from osdu_ingest.inputs.remote import url_source

        options = load_options(run, self.options)
        with self.connect(run, partition=self.partition or None) as platform:
            download = partial(url_source, platform=platform, meter=platform.client.meter)
            sources = find_sources(_as_inputs(self.sources(run, platform)), download)
            return validate_sources(run, platform, sources, options, self.data_folder(run))


class OsduValidateDatasetOperator(OsduValidateOperator):
    """Validates the file of the dataset whose id is the trigger's manifest. A list of ids is one load."""

    def sources(self, run: Run, platform: "Platform") -> list[Source]:
        from osdu_ingest.inputs.remote import dataset_source

        manifest = self.inputs or _manifest(run)
        ids = manifest if isinstance(manifest, list | tuple) else [manifest]
        if not ids or not all(isinstance(each, str) for each in ids):
            raise UsageError("The trigger's manifest must be a dataset id. Osdu_ingest takes the manifest itself.")
        return [dataset_source(dataset_id, platform) for dataset_id in dict.fromkeys(str(each).strip() for each in ids)]


def load_options(run: Run, defaults: Mapping[str, Any] | None = None) -> LoadOptions:
    values = dict(defaults or {})
    for name, field in LoadOptions.model_fields.items():
        if (given := getattr(run.order, name)) != field.default:
            values[name] = given
    values["reference_whitelist"] = [*values.get("reference_whitelist", ()), *incumbent.reference_whitelist()]
    return LoadOptions.of(**values)


def validate_sources(
    run: Run, platform: "Platform", sources: Sequence[Source], options: LoadOptions, files: DataFolder | None
) -> Load:
    from osdu_ingest.stages.validate.data_sources import validate_without_data
    from osdu_ingest.stages.validate.intake import Intake
    from osdu_ingest.stages.validate.stage import validate_records

    validate = partial(validate_records, run.work, schemas=platform.schemas, meter=platform.client.meter)
    intake = Intake(sources, options, platform.settings.partition, files)
    return validate_without_data(validate, intake, run.work, files.path if files else None)


def _as_inputs(given: Any) -> list[Any]:
    """A list of nothing but JSON objects is one input, so that its surrogate keys hold throughout."""
    items = list(given) if isinstance(given, list | tuple | set | Iterator) else [given]
    if items and all(isinstance(item, dict) for item in items):
        return [items] if len(items) > 1 else items
    return [open_location(item) if isinstance(item, str) and not is_url(item) else item for item in items]


def _manifest(run: Run) -> object:
    if run.order.files:
        raise UsageError("This DAG takes a manifest. Osdu_ingest_landing_by_hand loads files.")
    if run.order.manifest is None:
        raise UsageError("The trigger has no manifest, neither at its top nor in execution_context.")
    return run.order.manifest
