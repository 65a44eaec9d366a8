"""The osdu-ingest command."""
