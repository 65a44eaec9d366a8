"""`make bench`."""

import os
import tempfile
from pathlib import Path

import click

from benchmarks.platforms import PLATFORMS
from benchmarks.suite import Suite, print_table
from harness.public_data import unpack_osdu_data

SECTIONS = (
    "targets",
    "shapes",
    "validation",
    "baseline",
    "platforms",
    "cores",
    "scale",
    "growth",
    "tables",
    "undo",
    "weeks",
    "uploads",
    "uploads-dag",
    "library",
    "dag",
)


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(SECTIONS))
@click.option(
    "--data", envvar="OSDU_TEST_DATA", show_envvar=True, required=True, type=click.Path(exists=True, path_type=Path)
)
@click.option("--seed", default=1, show_default=True)
@click.option("--chart", type=click.Path(path_type=Path), help="Draw the baseline's steps into this SVG file.")
@click.option("--only", metavar="TEXT", default="", help="Run only the platforms whose names contain this text.")
@click.option(
    "--scale",
    type=click.FloatRange(0.01, 1),
    default=1.0,
    help="Shrink the uploads to this share of their size. Their goals are meant for the full size.",
)
def main(sections: tuple[str, ...], data: Path, seed: int, chart: Path | None, only: str, scale: float) -> None:
    """Time the product against the sandbox, by default in all sections. Exits 1 if a goal is missed."""
    platforms = [platform for platform in PLATFORMS if only.lower() in platform.name.lower()]
    if not platforms:
        names = "\n".join(platform.name for platform in PLATFORMS)
        raise click.UsageError(f"No platform's name contains {only!r}. The names are:\n{names}")
    with tempfile.TemporaryDirectory(prefix="osdu-ingest-bench-") as folder:
        scratch = Path(folder)
        os.environ["OSDU_HISTORY"] = str(scratch / "history")  # on, as by default, but not in the user's own
        suite = Suite(scratch, unpack_osdu_data(data, scratch / "data"), seed, chart, platforms, scale)
        for section in sections or (["platforms"] if only else SECTIONS):
            getattr(suite, section.replace("-", "_"))()
    print_table(["Measure", "Figure", "Goal", "Met"], suite.goals, 4)
    raise SystemExit(any(met != "yes" for *_, met in suite.goals))


if __name__ == "__main__":
    main()
