"""What became of the files that a load's datasets describe."""

from collections.abc import Iterable

from osdu_ingest.report.model import FileCount, UploadedFile, Uploads
from osdu_ingest.state.load import Load, Outcome

_ON_THE_PLATFORM = frozenset({Outcome.UNCHANGED, Outcome.UPDATED, Outcome.DIFFERENT, Outcome.UNINDEXED})


def summarise_uploads(load: Load) -> Uploads | None:
    state = load.state
    if not state.uploads:
        return None
    uploaded = set(state.uploaded)
    others = {index for index in state.uploads.keys() - uploaded if state.outcomes[index] is not Outcome.DUPLICATE}
    stored = {index for index in others - state.reupload.keys() if state.outcomes[index] in _ON_THE_PLATFORM}

    def count(indexes: Iterable[int]) -> FileCount:
        sizes = [file.size for index in indexes for file in state.uploads[index].files]
        return FileCount(files=len(sizes), bytes=sum(sizes))

    return Uploads(
        uploaded=count(uploaded),
        already_stored=count(stored),
        not_uploaded=count(others - stored),
        files=[
            UploadedFile(id=load.entries[index].id, path=file.path, size=file.size)
            for index in sorted(uploaded)
            for file in state.uploads[index].files
        ],
        damaged={load.entries[index].id: fault for index, fault in sorted(state.reupload.items())},
    )
