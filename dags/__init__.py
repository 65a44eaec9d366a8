"""The DAG files, to copy into a deployment."""
