"""Which map reads each table in a landing folder."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from osdu_ingest.errors import UsageError
from osdu_ingest.inputs.sources import Source, find_sources, is_table
from osdu_ingest.inputs.tables.options import MapChoice, TableOptions

Maps = Mapping[str, MapChoice | Mapping[str, Any]]
"""By file name pattern, a map, or the API's keywords for tables."""

_KEYWORDS = ("map", "kind", "encoding", "sheet")


def check_maps(maps: Maps) -> None:
    """Finds what can be found without reading a file."""
    for pattern, choice in maps.items():
        if not PurePosixPath(pattern).name:
            raise ValueError(f"{pattern!r} in maps is not a pattern for file names")
        keywords = _keywords(choice)
        if keywords.keys() - _KEYWORDS or ("map" in keywords) == ("kind" in keywords):
            raise ValueError(
                f"maps[{pattern!r}] needs either map or kind, and may have only encoding and sheet besides"
            )


def find_landed(names: Iterable[str], root: Path, patterns: Sequence[str]) -> list[Source]:
    """A folder's tables are ignored unless a pattern matches them."""

    def judged(source: Source) -> Source:
        if source.ignored_because or not is_table(source.name) or _first_match(source.name, patterns):
            return source
        if not source.in_folder:
            raise UsageError(f"{source.name} is a table that matches no pattern in the DAG's maps.")
        return replace(source, ignored_because="a table that matches no pattern in the DAG's maps")

    return [judged(source) for source in find_sources(names, root=root, tables=TableOptions())]


def with_maps(sources: Iterable[Source], maps: Maps, find_map: Callable[[str], Path]) -> list[Source]:
    """Only the maps that these sources need are read."""

    @cache
    def options_for(pattern: str) -> TableOptions | None:
        keywords = _keywords(maps[pattern])
        if isinstance(keywords.get("map"), str):
            keywords["map"] = find_map(keywords["map"])
        return TableOptions.of(**keywords)

    def mapped(source: Source) -> Source:
        pattern = not source.ignored_because and is_table(source.name) and _first_match(source.name, maps)
        return replace(source, tables=options_for(pattern)) if pattern else source

    return [mapped(source) for source in sources]


def _keywords(choice: MapChoice | Mapping[str, Any]) -> dict[str, Any]:
    return dict(choice) if isinstance(choice, Mapping) else {"map": choice}


def _first_match(name: str, patterns: Iterable[str]) -> str | None:
    return next((pattern for pattern in patterns if PurePosixPath(name.lower()).match(pattern.lower())), None)
