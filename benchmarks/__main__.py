"""The benchmark's command line, which `make bench` starts."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import click

from benchmarks.platforms import PLATFORMS
from benchmarks.runner import Runner
from benchmarks.sections import comparisons, history, loads
from benchmarks.sections.growth import growth
from benchmarks.sections.platforms import platforms
from benchmarks.sections.scale import cores, scale
from benchmarks.sections.tables import tables
from benchmarks.sections.uploads import uploads, uploads_dag
from harness.public_data import unpack_osdu_data

SECTIONS: dict[str, Callable[..., None]] = {
    "targets": loads.targets,
    "shapes": loads.shapes,
    "validation": comparisons.validation,
    "baseline": comparisons.baseline,
    "platforms": platforms,
    "cores": cores,
    "scale": scale,
    "growth": growth,
    "tables": tables,
    "undo": history.undo,
    "weeks": history.weeks,
    "uploads": uploads,
    "uploads-dag": uploads_dag,
    "library": loads.library,
    "dag": loads.dag,
}


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option(
    "--data", envvar="OSDU_TEST_DATA", show_envvar=True, required=True, type=click.Path(exists=True, path_type=Path)
)
@click.option("--seed", default=1, show_default=True)
@click.option("--chart", type=click.Path(path_type=Path), help="Draw the baseline's steps into this SVG file.")
@click.option("--only", metavar="TEXT", default="", help="Run only the platforms whose names contain this text.")
@click.option(
    "--scale",
    "share",
    type=click.FloatRange(0.01, 1),
    default=1.0,
    help="Shrink the uploads to this share of their size. Their goals are meant for the full size.",
)
def main(sections: tuple[str, ...], data: Path, seed: int, chart: Path | None, only: str, share: float) -> None:
    """Time the product against the sandbox, by default in all sections. Exits 1 if a goal is missed."""
    chosen = [platform for platform in PLATFORMS if only.lower() in platform.name.lower()]
    if not chosen:
        names = "\n".join(platform.name for platform in PLATFORMS)
        raise click.UsageError(f"No platform's name contains {only!r}. The names are:\n{names}")
    arguments = {"baseline": [chart], "platforms": [chosen], "uploads": [share], "uploads-dag": [share]}
    with tempfile.TemporaryDirectory(prefix="osdu-ingest-bench-") as folder:
        scratch = Path(folder)
        os.environ["OSDU_HISTORY"] = str(scratch / "history")  # on, as by default, but not in the user's own
        runner = Runner(scratch, unpack_osdu_data(data, scratch / "data"), seed)
        for section in sections or (["platforms"] if only else SECTIONS):
            SECTIONS[section](runner, *arguments.get(section, []))
    runner.goals.print()
    raise SystemExit(not runner.goals.all_met)


if __name__ == "__main__":
    main()
