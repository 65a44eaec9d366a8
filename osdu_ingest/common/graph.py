"""Dependency graphs, walked without recursion so that a chain may be any length."""

from collections.abc import Container, Iterable, Iterator, Mapping


def components(needs: Mapping[int, Iterable[int]]) -> Iterator[list[int]]:
    """The cycles (strongly connected components) and lone nodes, each after all that it needs. Tarjan's method."""
    done = -1
    low: dict[int, int] = {}
    unassigned: list[int] = []
    for root in needs:
        if root in low:
            continue
        low[root] = 0
        unassigned.append(root)
        path = [(root, 0, iter(needs[root]))]
        while path:
            node, place, targets = path[-1]
            for target in targets:
                if target not in low:
                    low[target] = len(unassigned)
                    path.append((target, len(unassigned), iter(needs.get(target, ()))))
                    unassigned.append(target)
                    break
                if low[target] != done:
                    low[node] = min(low[node], low[target])
            else:
                path.pop()
                if low[node] == place:
                    component = unassigned[place:]
                    del unassigned[place:]
                    low.update(dict.fromkeys(component, done))
                    yield component
                else:
                    low[path[-1][0]] = min(low[path[-1][0]], low[node])


def reverse(needs: Mapping[int, Iterable[int]]) -> dict[int, list[int]]:
    """For each node that is needed, the nodes that need it."""
    dependants: dict[int, list[int]] = {}
    for node, targets in needs.items():
        for target in targets:
            dependants.setdefault(target, []).append(node)
    return dependants


def spread(
    sources: Iterable[int], dependants: Mapping[int, Iterable[int]], stops_at: Container[int] = ()
) -> Iterator[tuple[int, int]]:
    """Each node that depends on a source, nearest first, with the node through which it does.

    Nothing is passed on through a node in `stops_at`.
    """
    queue = list(sources)
    seen = set(queue)
    for node in queue:
        if node not in stops_at:
            for dependant in dependants.get(node, ()):
                if dependant not in seen:
                    seen.add(dependant)
                    queue.append(dependant)
                    yield dependant, node
