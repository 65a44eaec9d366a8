"""Airflow DAGs for the tests: the package's own, with no wait before a retry and a share for each file."""

from datetime import timedelta
from functools import partial

from osdu_ingest.airflow.dags import ingest_dag, landing_dag
from osdu_ingest.airflow.operators import OsduValidateOperator
from osdu_ingest.testing import well

quick_retry = {"retries": 1, "retry_delay": timedelta(0)}

retrying = ingest_dag("retrying", default_args=quick_retry)
fanning = landing_dag(
    "fanning", bytes_per_share=1, schedule=None, is_paused_upon_creation=False, default_args=quick_retry
)
uploading = landing_dag(
    "uploading",
    upload_files=True,
    bytes_per_upload_share=1,
    max_shares=2,
    schedule=None,
    is_paused_upon_creation=False,
    default_args=quick_retry,
)
tables = landing_dag(
    "tables",
    maps={
        "wellbores*.csv": "maps/wellbores.json",
        "well*.csv": [well(None, Name="{{Well}}") | {"id": "{{Well}}"}],
    },
    bytes_per_share=1,
    schedule=None,
    is_paused_upon_creation=False,
)
templated = ingest_dag(
    "templated",
    validate_operator=partial(
        OsduValidateOperator,
        inputs="{{ dag_run.conf.folder }}/templated.json",
        options={"variables": {"RUN": "{{ run_id }}"}},
    ),
)
nightly = ingest_dag("nightly", schedule="@daily", is_paused_upon_creation=True)
fanning_by_hand = landing_dag(
    "fanning_by_hand", schedule=None, is_paused_upon_creation=False, scheduled_dag_id="fanning"
)
