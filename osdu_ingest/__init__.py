"""Loads manifests into OSDU. Every record gets one reported outcome, and any step can run again safely."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from osdu_ingest.api import ingest, pull_schemas, read_history, undo, validate, verify
    from osdu_ingest.errors import IngestError, PlatformError, UsageError
    from osdu_ingest.report.model import Report
    from osdu_ingest.settings import AuthSettings, LoadOptions, PlatformSettings
    from osdu_ingest.stages.outputs import OutputError

__all__ = [
    "AuthSettings",
    "IngestError",
    "LoadOptions",
    "OutputError",
    "PlatformError",
    "PlatformSettings",
    "Report",
    "UsageError",
    "ingest",
    "pull_schemas",
    "read_history",
    "undo",
    "validate",
    "verify",
]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` and the parsing of DAG files stay quick.
    if name in __all__:
        for module in ("errors", "settings", "stages.outputs", "api"):
            if found := getattr(import_module(f"{__name__}.{module}"), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
