"""Tells data files from manifests, where one folder holds both."""

from collections.abc import Callable, Container, Iterable, Sequence
from pathlib import Path

from osdu_ingest.common.locations import locate, real_path
from osdu_ingest.inputs.data_folder import DataFolder
from osdu_ingest.inputs.sources import Source, is_table
from osdu_ingest.state.load import Load, Outcome, State
from osdu_ingest.state.stages import Stage
from osdu_ingest.state.work_folder import WorkFolder


def validate_without_data(
    validate: Callable[[Sequence[Source]], Load],
    sources: Sequence[Source],
    work: WorkFolder,
    files: DataFolder | None,
    root: Path | None = None,
) -> Load:
    """Validate as if the datasets' files were not among the sources, whose names are relative to any `root`."""
    load = validate(sources)
    unnamed = (each.name for each in sources if each.in_folder or each.ignored_because)
    if not files or not (data := _data_among(unnamed, load.state, files.path, root)):
        return load
    if any(each.name in data for each in load.state.inputs):  # some data looked like records
        return validate([source for source in sources if source.name not in data])
    _drop_notes(work, load, data)
    return load


def drop_notes_on_data(work: WorkFolder, parts: Sequence[str], root: Path, named: Container[str]) -> None:
    """For parts that were validated apart: one may have ignored or refused a file that a dataset in another uses."""
    whole = work.read_state(parts, Stage.VALIDATE)
    if data := _data_among((note.source for note in whole.files if note.source not in named), whole, root, root):
        for part in parts:
            _drop_notes(work, Load([part], state=work.read_state([part], Stage.VALIDATE)), data)


def _data_among(names: Iterable[str], state: State, folder: Path, root: Path | None) -> set[str]:
    """Those of the files that a dataset uses, and that are tables or gave no sound record."""
    ends = [each.first_record for each in state.inputs[1:]] + [len(state.outcomes)]
    manifests = {
        each.name
        for each, end in zip(state.inputs, ends, strict=False)
        if Outcome.PENDING in state.outcomes[each.first_record : end] and not is_table(each.name)
    }
    others = [name for name in names if name not in manifests]
    if not others:
        return set()
    used = {real_path(folder / file.path) for upload in state.uploads.values() for file in upload.files}
    return {name for name in others if real_path(root / name if root else locate(name)) in used}


def _drop_notes(work: WorkFolder, load: Load, data: Container[str]) -> None:
    load.state.files = [note for note in load.state.files if note.source not in data]
    work.write(load, Stage.VALIDATE)
