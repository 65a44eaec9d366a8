"""Rejects a dataset whose file is missing but which matched another dataset's file of the same name."""

from osdu_ingest.inputs.path_index import steps_of
from osdu_ingest.records.files import PROPERTIES_PATH
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.state.load import Load, Outcome


def reject_false_matches(load: Load) -> None:
    """If datasets with different paths matched the same file, only the one whose path fits best keeps it."""
    claims: dict[str, dict[str, list[int]]] = {}
    for index, upload in load.state.uploads.items():
        if upload.origin and load.state.outcomes[index] is Outcome.PENDING:
            file = upload.files[0]
            found = file.path.removesuffix(f"/{file.name}") if upload.is_collection else file.path
            claims.setdefault(found, {}).setdefault(upload.origin, []).append(index)
    for path, by_origin in claims.items():
        if len(by_origin) == 1:
            continue
        closest, second, *_ = ranked = sorted(by_origin, key=lambda origin: -_shared_steps(origin, path))
        for origin in ranked[_shared_steps(closest, path) > _shared_steps(second, path) :]:
            message = f"{path} was found for {origin}, but it also fits {second if origin == closest else closest}."
            hint = "Put each file into a subfolder that is named as in its dataset's path."
            for index in by_origin[origin]:
                load.reject(index, [Finding(Code.AMBIGUOUS_FILE, PROPERTIES_PATH, message, "shared", hint)])


def _shared_steps(origin: str, path: str) -> int:
    pairs = list(zip(reversed(steps_of(origin)), reversed(steps_of(path)), strict=False))
    return next((count for count, (one, other) in enumerate(pairs) if one != other), len(pairs))
