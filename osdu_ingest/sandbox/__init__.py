"""A stand-in for the OSDU services: a loopback HTTP server on SQLite, with switchable latency, limits and faults."""

from osdu_ingest.sandbox.blob_store import BlobStore
from osdu_ingest.sandbox.calls import Call
from osdu_ingest.sandbox.faults import Faults
from osdu_ingest.sandbox.sandbox import Sandbox

__all__ = ["BlobStore", "Call", "Faults", "Sandbox"]
