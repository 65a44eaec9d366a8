"""What a dataset record says about its files."""

from osdu_ingest.sandbox.json_values import value_at


def entity_type(kind: str | None) -> str:
    """Empty for a malformed kind."""
    parts = (kind or "").split(":")
    return parts[2] if len(parts) == 4 else ""


def is_file(entity: str) -> bool:
    return entity.startswith("dataset--File.")


def is_collection(entity: str) -> bool:
    return entity.startswith("dataset--FileCollection.")


def file_source(data: object) -> str:
    return _text(data, "FileSourceInfo.FileSource") or _text(data, "FileSourceInfo.PreloadFilePath")


def collection_path(data: object) -> str:
    return _text(data, "FileCollectionPath")


def _text(data: object, path: str) -> str:
    value = value_at({"data": data}, f"data.DatasetProperties.{path}")
    return value if isinstance(value, str) else ""
