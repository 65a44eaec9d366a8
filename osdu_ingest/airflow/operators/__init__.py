"""The operators. Each imports its stage when it runs, so that DAG files parse quickly."""

from osdu_ingest.airflow.operators.landing import (
    OsduCheckSharesOperator,
    OsduPlanLandingOperator,
    OsduSaveIntervalOperator,
    OsduValidateShareOperator,
)
from osdu_ingest.airflow.operators.stages import (
    OsduCheckReferencesOperator,
    OsduSaveOperator,
    OsduValidateDatasetOperator,
    OsduValidateOperator,
)
from osdu_ingest.airflow.operators.status import OsduFinishOperator, OsduStartOperator
from osdu_ingest.airflow.operators.undo import OsduUndoOperator
from osdu_ingest.airflow.operators.uploads import OsduPlanUploadsOperator, OsduSaveUploadedOperator, OsduUploadOperator

__all__ = [
    "OsduCheckReferencesOperator",
    "OsduCheckSharesOperator",
    "OsduFinishOperator",
    "OsduPlanLandingOperator",
    "OsduPlanUploadsOperator",
    "OsduSaveIntervalOperator",
    "OsduSaveOperator",
    "OsduSaveUploadedOperator",
    "OsduStartOperator",
    "OsduUndoOperator",
    "OsduUploadOperator",
    "OsduValidateDatasetOperator",
    "OsduValidateOperator",
    "OsduValidateShareOperator",
]
