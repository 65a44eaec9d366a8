"""Tells data files from manifests, where one folder holds both."""

from collections.abc import Callable, Container, Iterable, Sequence
from pathlib import Path

from osdu_ingest.common.locations import locate, real_path
from osdu_ingest.inputs.sources import is_table
from osdu_ingest.stages.validate.intake import Intake
from osdu_ingest.state.load import Load, Outcome, State
from osdu_ingest.state.stages import Stage
from osdu_ingest.state.work_folder import WorkFolder


def validate_without_data(
    validate: Callable[[Intake], Load], intake: Intake, work: WorkFolder, root: Path | None = None
) -> Load:
    """Validate as if the datasets' files were not among the sources. With a `root`, names are relative to it."""
    load = validate(intake)
    if not intake.files:
        return load
    whole = load.state if len(load.parts) == 1 else work.read_state(load.parts, Stage.VALIDATE)
    unnamed = (each.name for each in intake.sources if each.in_folder or each.ignored_because)
    if not (data := _data_among(unnamed, whole, intake.files.path, root)):
        return load
    if any(each.name in data for each in whole.inputs):  # some data looked like records
        return validate(intake._replace(sources=[source for source in intake.sources if source.name not in data]))
    _drop_notes(work, load.parts, data)
    load.state.files = [note for note in load.state.files if note.source not in data]
    return load


def drop_notes_on_data(work: WorkFolder, parts: Sequence[str], root: Path, named: Container[str]) -> None:
    """For parts that were validated apart: one may have ignored or refused a file that a dataset in another uses."""
    whole = work.read_state(parts, Stage.VALIDATE)
    if data := _data_among((note.source for note in whole.files if note.source not in named), whole, root, root):
        _drop_notes(work, parts, data)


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


def _drop_notes(work: WorkFolder, parts: Sequence[str], data: Container[str]) -> None:
    for part in parts:
        state = work.read_state([part], Stage.VALIDATE)
        state.files = [note for note in state.files if note.source not in data]
        work.write(Load([part], state=state), Stage.VALIDATE)
