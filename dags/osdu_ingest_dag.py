"""The Airflow DAG Osdu_ingest: loads the manifest that its trigger holds."""

from osdu_ingest.airflow.dags import ingest_dag

dag = ingest_dag("Osdu_ingest")
