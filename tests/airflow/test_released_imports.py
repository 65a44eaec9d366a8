"""Every name that the manual of a release shows can still be imported."""

from pkgutil import resolve_name

import pytest

RELEASED = {
    "osdu_ingest": "AuthSettings LoadOptions PlatformError PlatformSettings Report UsageError ingest pull_schemas "
    "validate verify",
    "osdu_ingest.airflow.dags": "ingest_dag landing_dag",
    "osdu_ingest.airflow.hook": "OsduHook",
    "osdu_ingest.airflow.operators": "OsduCheckReferencesOperator OsduCheckSharesOperator OsduFinishOperator "
    "OsduPlanLandingOperator OsduSaveIntervalOperator OsduSaveOperator OsduStartOperator OsduValidateDatasetOperator "
    "OsduValidateOperator OsduValidateShareOperator",
    "osdu_ingest.dags": "__path__",
    "osdu_ingest.sandbox": "Faults Sandbox",
    "osdu_ingest.testing": "manifest record reference well wellbore work_product",
}


@pytest.mark.parametrize("module", RELEASED)
def test_it_imports(module):
    assert all(resolve_name(f"{module}:{name}") for name in RELEASED[module].split())
