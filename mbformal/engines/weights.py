"""The count of each node of a diagram, and a majority decided from those without finishing a count."""

from operator import mul

from oxidd.bcdd import BCDDFunction, BCDDManager

from mbformal import limits

Paths = dict[BCDDFunction, int]
"""For each node, the assignments to all variables that lead to it."""

BYTES_PER_WEIGHT = 200
_DEEPEST = 150


class _TooDeep(Exception):
    """Holds the node at which the recursion must start afresh."""


class Weights(dict[BCDDFunction, int]):
    """For each node met so far, its models over all variables. The nodes stay alive while they are here."""

    def __init__(self, manager: BCDDManager) -> None:
        self.levels = manager.num_vars()
        self.true, self.false = manager.true(), manager.false()
        super().__init__({self.false: 0, self.true: 1 << self.levels})

    def weigh(self, root: BCDDFunction) -> int:
        """The root's weight. Those of all nodes below it are known afterwards."""
        waiting = [] if root in self else [root]
        while waiting:
            limits.check()
            try:
                self._descend(waiting[-1], _DEEPEST)
                waiting.pop()
            except _TooDeep as stop:
                waiting.append(stop.args[0])
        return self[root]

    def _descend(self, node: BCDDFunction, depth: int) -> int:
        if not depth:
            raise _TooDeep(node)
        high, low = node.cofactors()  # type: ignore[misc]
        a = self.get(high)
        if a is None:
            a = self._descend(high, depth - 1)
        b = self.get(low)
        if b is None:
            b = self._descend(low, depth - 1)
        weight = self[node] = a + b >> 1
        return weight

    def leader(self, alive: BCDDFunction, rule: BCDDFunction, effort: int) -> int | None:
        """The value that `rule` takes on more than half of `alive`, or `None` after `effort` steps.

        Both diagrams are walked together from the top, heavy branches first. Where the rule has
        reached its value, the weight of the node of `alive` says how many models vote for it.
        """
        half = self.weigh(alive) << self.levels >> 1
        votes = {self.false: 0, self.true: 0}
        if rule in votes:
            return int(rule == self.true)
        pending: list[dict[BCDDFunction, Paths]] = [{} for _ in range(self.levels + 1)]
        pending[0][rule] = {alive: 1 << self.levels}
        least = half >> 9
        while least:
            for level, here in enumerate(pending[:-1]):
                limits.check()
                below = pending[level + 1]
                for test, paths in list(here.items()):
                    heavy = [pair for pair in paths.items() if pair[1] * self[pair[0]] > least]
                    if heavy:
                        branches = (test.node_level() == level and test.cofactors()) or (test, test)
                        _step(heavy, paths, level, *(below.setdefault(branch, {}) for branch in branches))
                        effort -= len(heavy)
                        if effort < 0:
                            return None
                for value in votes.keys() & below.keys():
                    paths = below.pop(value)
                    votes[value] += sum(map(mul, paths.values(), map(self.__getitem__, paths)))
                    if votes[value] > half:
                        return int(value == self.true)
            least >>= 2
        return None


def _step(heavy: list[tuple[BCDDFunction, int]], paths: Paths, level: int, high: Paths, low: Paths) -> None:
    """Move the heavy branches out of `paths` and one level down."""
    for node, ways in heavy:
        del paths[node]
        a, b = node.cofactors() if node.node_level() == level else (node, node)  # type: ignore[misc]
        ways >>= 1
        high[a] = high.get(a, 0) + ways
        low[b] = low.get(b, 0) + ways
