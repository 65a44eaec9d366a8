"""Tells which file or folder a dataset means."""

from collections.abc import Iterable
from typing import Any

from osdu_ingest.common.json_text import excerpt
from osdu_ingest.inputs.path_index import PathIndex, steps_of
from osdu_ingest.records.files import PROPERTIES_PATH
from osdu_ingest.records.findings import Code, Finding

_MATCHES_NAMED = 3


class FileFault(Exception):
    """A dataset's file is missing, ambiguous or wrong, so the dataset is rejected."""

    def __init__(self, code: Code, message: str, subject: str, hint: str | None = None) -> None:
        self.finding = Finding(code, PROPERTIES_PATH, message, subject, hint)


def origins_in(values: Iterable[Any]) -> list[list[str]]:
    return [steps for value in values if isinstance(value, str) and (steps := steps_of(value))]


def find(index: PathIndex, noun: str, name: Any, origins: list[list[str]]) -> str:
    """The path that ends in the name. If none or several do, the one that ends most like an origin.

    An *origin* is a path that the file had elsewhere. Raises FileFault.
    """
    names = origins_in([name])
    if not names and not origins:
        raise FileFault(
            Code.FILE_NOT_FOUND, f"The dataset has no name or path that says which {noun} it is.", "unnamed"
        )
    by_name = index.ending_in(names[0]) if names else []
    matches = by_name
    for steps in origins if len(by_name) != 1 else ():
        best = index.best_for(steps)
        if len(best) == 1 and (not by_name or steps_of(best[0])[-len(names[0]) :] == names[0]):
            return best[0]
        matches = matches or best
    if len(matches) == 1:
        return matches[0]
    if matches:
        some = ", ".join(matches[:_MATCHES_NAMED]) + " and others" * (len(matches) > _MATCHES_NAMED)
        raise FileFault(Code.AMBIGUOUS_FILE, f"{len(matches):,} {noun}s fit the dataset: {some}.", "several")
    sought = list(dict.fromkeys(["/".join(steps) for steps in names] + [steps[-1] for steps in origins]))
    near = next(filter(None, (index.by_folded_ending.get(each.casefold()) for each in sought)), None)
    message = f"No {noun} named {' or '.join(map(excerpt, sought))} is in the folder of files or its subfolders."
    raise FileFault(Code.FILE_NOT_FOUND, message, "not found", near and f"{near} differs only in upper and lower case.")
