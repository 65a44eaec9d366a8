"""Tells data files from manifests, where one folder holds both."""

from collections.abc import Sequence
from pathlib import Path

from osdu_ingest.common.locations import locate, real_path
from osdu_ingest.inputs.sources import Source
from osdu_ingest.state.load import Load, Outcome


def data_among(sources: Sequence[Source], load: Load, folder: Path) -> set[str]:
    """The names of the sources that only stood in a folder, that a dataset uses, and that gave no sound record."""
    state = load.state
    ends = [each.first_record for each in state.inputs[1:]] + [len(load.entries)]
    manifests = {
        each.name
        for each, end in zip(state.inputs, ends, strict=False)
        if Outcome.PENDING in state.outcomes[each.first_record : end]
    }
    others = [each.name for each in sources if (each.in_folder or each.ignored_because) and each.name not in manifests]
    if not others:
        return set()
    used = {real_path(folder / file.path) for upload in state.uploads.values() for file in upload.files}
    return {name for name in others if real_path(locate(name)) in used}
