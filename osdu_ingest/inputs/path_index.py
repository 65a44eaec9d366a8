"""Matches the paths that manifests give with those of files, by how they end."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from urllib.parse import unquote, urlsplit


def steps_of(address: str) -> list[str]:
    """The folders and the name in a path or URL of any system."""
    address = address.strip()
    if address.startswith(("http://", "https://")):
        address = unquote(urlsplit(address.replace("[", "%5B").replace("]", "%5D")).path)
    # macOS spells accented letters in file names with two code points.
    return [step for step in re.split(r"[/\\]", unicodedata.normalize("NFC", address)) if step not in ("", ".")]


class PathIndex:
    """Finds paths by how they end."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_ending: dict[str, list[str]] = {}
        for path in paths:
            steps = steps_of(path)
            for start in range(len(steps)):
                self._by_ending.setdefault("/".join(steps[start:]), []).append(path)

    def ending_in(self, steps: list[str]) -> list[str]:
        return self._by_ending.get("/".join(steps), [])

    def best_for(self, steps: list[str]) -> list[str]:
        """The paths that share the longest ending with these steps."""
        found: list[str] = []
        for start in reversed(range(len(steps))):
            if not (longer := self.ending_in(steps[start:])):
                break
            found = longer
        return found

    @cached_property
    def by_folded_ending(self) -> dict[str, str]:
        return {ending.casefold(): paths[0] for ending, paths in self._by_ending.items()}
