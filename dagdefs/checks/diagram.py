"""Sets of runs, as reduced ordered binary decision diagrams.

A run is a value for each variable, and a set of runs is the number of its diagram's root. Equal
sets have equal numbers, and the empty set is 0. Newer variables lie nearer the root, so adding a
decision below a thousand others costs one step. Nothing here recurses.
"""

from collections.abc import Callable, Iterable, Set

Runs = int
NEVER: Runs = 0
ALWAYS: Runs = 1


class OutOfSteps(Exception):
    """Some graphs have no small diagram."""


class Diagram:
    def __init__(self, steps: int) -> None:
        self._steps_left = steps
        self._variables = 0
        # Each is a variable, the set where that is false, and the set where it is true.
        self._nodes = [(0, NEVER, NEVER), (0, ALWAYS, ALWAYS)]
        self._numbers: dict[tuple[int, Runs, Runs], Runs] = {}
        self._selected: dict[tuple[Runs, Runs, Runs], Runs] = {}

    def spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise OutOfSteps

    def variable(self) -> Runs:
        """The runs in which a new variable is true. That set also stands for the variable."""
        self._variables += 1
        return self._node(self._variables, NEVER, ALWAYS)

    def both(self, one: Runs, other: Runs) -> Runs:
        return self.select(one, other, NEVER)

    def either(self, one: Runs, other: Runs) -> Runs:
        return self.select(one, ALWAYS, other)

    def without(self, runs: Runs, excluded: Runs) -> Runs:
        return self.select(excluded, NEVER, runs)

    def union(self, sets: Iterable[Runs]) -> Runs:
        total = NEVER
        for runs in sorted(sets, key=self._nodes.__getitem__):  # Oldest first, which is cheapest.
            total = self.either(runs, total)
        return total

    def select(self, condition: Runs, inside: Runs, outside: Runs) -> Runs:
        """`inside` within the condition, and `outside` elsewhere."""
        self.spend(1)
        if (known := self._known(condition, inside, outside)) is not None:
            return known
        nodes, wanted = self._nodes, [(condition, inside, outside)]
        while wanted:
            self.spend(1)
            a, b, c = wanted[-1]
            top = max(nodes[a][0], nodes[b][0], nodes[c][0])
            _, a0, a1 = nodes[a] if nodes[a][0] == top else (0, a, a)
            _, b0, b1 = nodes[b] if nodes[b][0] == top else (0, b, b)
            _, c0, c1 = nodes[c] if nodes[c][0] == top else (0, c, c)
            if (low := self._known(a0, b0, c0)) is None:
                wanted.append((a0, b0, c0))
            elif (high := self._known(a1, b1, c1)) is None:
                wanted.append((a1, b1, c1))
            else:
                self._selected[wanted.pop()] = self._node(top, low, high)
        return self._selected[condition, inside, outside]

    def example(self, runs: Runs) -> set[Runs]:
        """One run of a set that is not empty, as its true variables. It prefers false."""
        true = set()
        while runs != ALWAYS:
            variable, low, high = self._nodes[runs]
            if not low:
                true.add(self._node(variable, NEVER, ALWAYS))
            runs = low or high
        return true

    def membership(self, true: Set[Runs]) -> Callable[[Runs], bool]:
        """Tells which sets hold one run."""
        variables = {self._nodes[it][0] for it in true}
        known = {NEVER: False, ALWAYS: True}

        def holds(runs: Runs) -> bool:
            path = []
            while runs not in known:
                path.append(runs)
                variable, low, high = self._nodes[runs]
                runs = high if variable in variables else low
            known.update(dict.fromkeys(path, known[runs]))
            return known[runs]

        return holds

    def variables_of(self, runs: Runs) -> set[Runs]:
        """Those that have a say in whether a run is in the set."""
        seen, unseen, variables = {NEVER, ALWAYS}, [runs], set()
        while unseen:
            if (number := unseen.pop()) not in seen:
                seen.add(number)
                variable, low, high = self._nodes[number]
                variables.add(variable)
                unseen += low, high
        self.spend(len(seen) // 4)
        return {self._node(it, NEVER, ALWAYS) for it in variables}

    def _known(self, condition: Runs, inside: Runs, outside: Runs) -> Runs | None:
        if condition == ALWAYS or inside == outside:
            return inside
        if condition == NEVER:
            return outside
        if outside == NEVER and inside in (ALWAYS, condition):
            return condition
        return self._selected.get((condition, inside, outside))

    def _node(self, variable: int, low: Runs, high: Runs) -> Runs:
        if low == high:
            return low
        node = variable, low, high
        number = self._numbers.setdefault(node, len(self._nodes))
        if number == len(self._nodes):
            self._nodes.append(node)
        return number
