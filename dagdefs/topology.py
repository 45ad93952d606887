"""Graph algorithms over node ids. Each is linear, and none recurses."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

Successors = Mapping[str, Sequence[str]]


def kahn_layers(successors: Successors) -> list[list[str]]:
    """Each layer keeps the order of `successors`. Nodes on or below a cycle are left out."""
    position = {node: index for index, node in enumerate(successors)}
    waiting = Counter(target for targets in successors.values() for target in targets)
    layers = []
    layer = [node for node in successors if not waiting[node]]
    while layer:
        layers.append(layer)
        freed = []
        for target in (target for node in layer for target in successors[node]):
            waiting[target] -= 1
            if not waiting[target]:
                freed.append(target)
        layer = sorted(freed, key=position.__getitem__)
    return layers


def reach(successors: Successors, starts: Iterable[str], seen: set[str]) -> Iterator[str]:
    """Every node that `starts` lead to and `seen` lacks, each one after those below it."""
    path: list[tuple[str | None, Iterator[str]]] = [(None, iter(starts))]
    while path:
        node, targets = path[-1]
        target = next((target for target in targets if target not in seen), None)
        if target is not None:
            seen.add(target)
            path.append((target, iter(successors[target])))
            continue
        path.pop()
        if node is not None:
            yield node


def cycles(successors: Successors) -> Iterator[list[str]]:
    """Each group of nodes that lead to one another, by Kosaraju's algorithm."""
    predecessors: dict[str, list[str]] = {node: [] for node in successors}
    for node, targets in successors.items():
        for target in targets:
            predecessors[target].append(node)
    grouped: set[str] = set()
    for node in reversed(list(reach(successors, successors, set()))):
        group = list(reach(predecessors, [node], grouped))
        if len(group) > 1 or (group and node in successors[node]):
            yield [node, *group[:-1]]
