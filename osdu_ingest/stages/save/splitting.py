"""Where a batch can be cut so that no record is stored before what it refers to."""

from collections.abc import Callable, Container, Mapping
from itertools import accumulate, chain

from osdu_ingest.common.graph import components


def atoms_of(batch: list[int], needs: Mapping[int, list[int]], held: Container[int]) -> list[list[int]]:
    """The smallest groups that can be written alone, each after all that it needs."""
    members = set(batch)
    within = {index: [target for target in needs.get(index, ()) if target in members] for index in batch}
    atoms = list(components(within))
    if len(atoms) > 1:
        return atoms
    # A reference to a record that is already stored cannot dangle, so a cycle may be cut there.
    return list(components({index: [target for target in within[index] if target not in held] for index in batch}))


def halves(atoms: list[list[int]]) -> tuple[list[int], list[int]]:
    """The records of two or more atoms, cut between atoms as near the middle as can be."""
    ordered = list(chain.from_iterable(atoms))
    middle = min(accumulate(map(len, atoms[:-1])), key=lambda end: abs(2 * end - len(ordered)))
    return ordered[:middle], ordered[middle:]


def in_turns(batch: list[int], needs: Mapping[int, list[int]], is_registered: Callable[[int], bool]) -> list[list[int]]:
    """Splits the batch into groups that go to Storage and to Dataset in turn. No record precedes one that it needs."""
    turns: dict[int, int] = {}
    groups: dict[int, list[int]] = {}
    for index in batch:
        turn = max((turns.get(target, 0) for target in needs.get(index, ())), default=0)
        turns[index] = turn + (turn % 2 != is_registered(index))
        groups.setdefault(turns[index], []).append(index)
    return [groups[turn] for turn in sorted(groups)]
