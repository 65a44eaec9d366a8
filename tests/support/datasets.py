"""Datasets with files on disk, and loads that upload them."""

from osdu_ingest import LoadOptions, ingest
from osdu_ingest.testing import record
from tests.support.loading import settings_for


def dataset(key, **info):
    return record("dataset--File.Generic", key, {"DatasetProperties": {"FileSourceInfo": info}})


def dataset_id(key):
    return f"opendes:dataset--File.Generic:{key}"


def fill(folder, contents):
    folder.mkdir(exist_ok=True)
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def load_with(sandbox, files, *sources, history=None, progress=None, settings=None, **options):
    return ingest(
        *sources,
        files=files,
        settings=settings_for(sandbox, **settings or {}),
        options=LoadOptions(**options),
        history=history,
        progress=progress,
    )
