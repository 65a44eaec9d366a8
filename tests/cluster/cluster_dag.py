"""The Airflow DAG of the cluster test: the landing DAG, with smaller shares and a short wait before a retry."""

from datetime import timedelta

from osdu_ingest.airflow.dags import landing_dag

dag = landing_dag(
    "cluster",
    bytes_per_share=16 * 2**20,
    schedule=None,
    is_paused_upon_creation=False,
    default_args={"retry_delay": timedelta(seconds=5)},
)
