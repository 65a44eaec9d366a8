"""The landing DAG with uploads, for Airflow to run on a trigger."""

from osdu_ingest.airflow.dags import landing_dag

dag = landing_dag("uploading", upload_files=True, schedule=None, is_paused_upon_creation=False)
