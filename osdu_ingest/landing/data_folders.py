"""Where under the landing root a run looks for the files that its datasets describe."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from osdu_ingest.landing.periods import PeriodName, end_of_folder


def data_folders(root: Path, names: Iterable[str], period: PeriodName) -> list[str]:
    """For each file or folder of the load, the dated folder around it, or else the nearest folder.

    Other deliveries may have files of the same names, so the search goes no wider.
    """

    def folder_of(name: PurePosixPath) -> PurePosixPath:
        if name.parts and end_of_folder(name.parts[0], period):
            return PurePosixPath(name.parts[0])
        return name if root.joinpath(*name.parts).is_dir() else name.parent

    folders = {folder_of(PurePosixPath(name)) for name in names}
    return sorted("/".join(folder.parts) for folder in folders if folders.isdisjoint(folder.parents))
