"""Small operations on JSON values that several services share."""

from datetime import datetime
from typing import Any


def without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def value_at(record: dict[str, Any], dotted_path: str) -> Any:
    value: Any = record
    for key in dotted_path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def timestamp(moment: datetime) -> str:
    """A time in UTC, as OSDU writes it."""
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
