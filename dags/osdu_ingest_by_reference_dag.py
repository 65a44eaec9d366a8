"""The Airflow DAG Osdu_ingest_by_reference: loads the manifest in the dataset that its trigger names."""

from osdu_ingest.airflow.dags import ingest_dag

dag = ingest_dag("Osdu_ingest_by_reference", by_reference=True)
