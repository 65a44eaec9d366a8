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

__all__ = [
    "OsduCheckReferencesOperator",
    "OsduCheckSharesOperator",
    "OsduFinishOperator",
    "OsduPlanLandingOperator",
    "OsduSaveIntervalOperator",
    "OsduSaveOperator",
    "OsduStartOperator",
    "OsduUndoOperator",
    "OsduValidateDatasetOperator",
    "OsduValidateOperator",
    "OsduValidateShareOperator",
]
