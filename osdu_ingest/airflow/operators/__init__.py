"""The operators. Each imports its stage when it runs, so that DAG files parse quickly."""

from osdu_ingest.airflow.operators.intervals import OsduSaveIntervalOperator
from osdu_ingest.airflow.operators.planning import OsduPlanLandingOperator
from osdu_ingest.airflow.operators.rehearsal import OsduRehearseOperator
from osdu_ingest.airflow.operators.saving import OsduSaveOperator
from osdu_ingest.airflow.operators.shares import OsduCheckSharesOperator, OsduValidateShareOperator
from osdu_ingest.airflow.operators.stages import OsduCheckReferencesOperator
from osdu_ingest.airflow.operators.status import OsduFinishOperator, OsduStartOperator
from osdu_ingest.airflow.operators.undo import OsduUndoOperator
from osdu_ingest.airflow.operators.uploads import OsduPlanUploadsOperator, OsduSaveUploadedOperator, OsduUploadOperator
from osdu_ingest.airflow.operators.validating import OsduValidateDatasetOperator, OsduValidateOperator

__all__ = [
    "OsduCheckReferencesOperator",
    "OsduCheckSharesOperator",
    "OsduFinishOperator",
    "OsduPlanLandingOperator",
    "OsduPlanUploadsOperator",
    "OsduRehearseOperator",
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
