"""A first run, on samples in a temporary Airflow."""
