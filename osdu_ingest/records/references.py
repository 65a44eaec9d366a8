"""Finding and replacing the string values of a record that refer to other records."""

from collections.abc import Callable, Iterator
from typing import Any

from osdu_ingest.common.json_text import pointer
from osdu_ingest.records.ids import as_reference, parent_reference, unversioned_target

Record = dict[str, Any]

REFERRING_BLOCKS = ("data", "meta", "ancestry")


def find_references(record: Record) -> dict[str, None]:
    """The distinct references, in order. Each ends in a colon or a version."""
    found: dict[str, None] = {}
    own_id, containers = record.get("id"), [record.get("data"), record.get("meta")]
    # The hottest loop of a load, hence no recursion and no paths.
    for container in containers:
        for value in container.values() if type(container) is dict else container if type(container) is list else ():
            if type(value) is str:
                if "--" in value and (reference := as_reference(value, own_id)):
                    found[reference] = None
            elif type(value) is dict or type(value) is list:
                containers.append(value)
    if "ancestry" in record:
        found |= dict.fromkeys(parent_references(record))
    return found


def parents(record: Record) -> list[Any]:
    ancestry = record.get("ancestry")
    listed = ancestry.get("parents") if isinstance(ancestry, dict) else None
    return listed if isinstance(listed, list) else []


def parent_references(record: Record) -> list[str]:
    return [found for entry in parents(record) if isinstance(entry, str) and (found := parent_reference(entry))]


def with_parent_versions(record: Record, version_of: Callable[[str], int | None]) -> Record:
    """A copy in which each parent that lacks a version has the one that `version_of` its id gives, if any."""

    def versioned(entry: Any) -> Any:
        reference = parent_reference(entry) if isinstance(entry, str) else None
        version = version_of(parent_id) if reference and (parent_id := unversioned_target(reference)) else None
        return entry if version is None else f"{reference}{version}"

    return {**record, "ancestry": {**record["ancestry"], "parents": [versioned(entry) for entry in parents(record)]}}


def strings(record: Record, blocks: tuple[str, ...] = REFERRING_BLOCKS) -> Iterator[tuple[tuple[Any, ...], str]]:
    """Each string value in the blocks, with the steps that lead to it."""
    stack = [((block,), record[block]) for block in reversed(blocks) if block in record]
    while stack:
        steps, value = stack.pop()
        if type(value) is str:
            yield steps, value
        elif type(value) is dict or type(value) is list:
            members = value.items() if type(value) is dict else enumerate(value)
            stack += reversed([((*steps, step), member) for step, member in members])  # type: ignore[misc]


def reference_paths(record: Record) -> dict[str, str]:
    """The path at which each reference first stands."""
    found: dict[str, str] = {}
    for steps, value in strings(record):
        reference = parent_reference(value) if steps[0] == "ancestry" else as_reference(value, record.get("id"))
        if reference and reference not in found:
            found[reference] = pointer(*steps)
    return found


def replace_strings(value: Any, replacement: Callable[[str], str]) -> Any:
    """A copy with each string value, never a key, replaced as a whole."""
    if type(value) is str:
        return replacement(value)
    if type(value) is dict:
        return {key: replace_strings(member, replacement) for key, member in value.items()}
    if type(value) is list:
        return [replace_strings(member, replacement) for member in value]
    return value
