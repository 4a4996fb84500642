"""The count of each node of a diagram, and a majority decided from those without finishing a count."""

from itertools import pairwise

from oxidd.bcdd import BCDDFunction, BCDDManager

from mbformal import limits
from mbformal.circuit.nodes import building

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


class _Node:
    """A node in plain Python, where following and hashing it is several times faster."""

    __slots__ = ("children", "function", "level", "weight")

    def __init__(self, function: BCDDFunction, weight: int) -> None:
        self.function, self.weight, self.level = function, weight, function.node_level()
        self.children: tuple[_Node, _Node] | None = None


Paths = dict[_Node, int]
"""For each node, the assignments to all variables that lead to it."""


class Poll:
    """Majorities of one set. It keeps the nodes that it has visited for the next round."""

    def __init__(self, alive: BCDDFunction, weights: Weights) -> None:
        weights.weigh(alive)
        self.weights = weights
        self.nodes: dict[BCDDFunction, _Node] = {}
        self.root = self._node(alive)

    def _node(self, function: BCDDFunction) -> _Node:
        node = self.nodes.get(function)
        if node is None:
            node = self.nodes[function] = _Node(function, self.weights[function])
        return node

    @building()
    def leader(self, rule: BCDDFunction, effort: int) -> int | None:
        """The value that `rule` takes on more than half of the set, or `None` after `effort` steps.

        Both diagrams are walked together from the top, heavy branches first. Where the rule has
        reached its value, the weight of the set's node says how many models vote for it.
        """
        levels, true = self.weights.levels, self.weights.true
        half = self.root.weight << levels >> 1
        votes = {~true: 0, true: 0}
        if rule in votes:
            return int(rule == true)
        pending: list[dict[BCDDFunction, Paths]] = [{} for _ in range(levels + 1)]
        pending[0][rule] = {self.root: 1 << levels}
        least = half >> 9
        while least:
            for level, (here, below) in enumerate(pairwise(pending)):
                limits.check()
                for test, paths in here.items():
                    if heavy := [node for node, ways in paths.items() if ways * node.weight > least]:
                        effort -= len(heavy)
                        if effort < 0:
                            return None
                        sides = (test.node_level() == level and test.cofactors()) or (test, test)
                        self._step(heavy, paths, level, *(below.setdefault(side, {}) for side in sides))
                for value in votes.keys() & below.keys():
                    votes[value] += sum([ways * node.weight for node, ways in below.pop(value).items()])
                    if votes[value] > half:
                        return int(value == true)
            least //= 3
        return None

    def _step(self, heavy: list[_Node], paths: Paths, level: int, high: Paths, low: Paths) -> None:
        """Move the heavy branches out of `paths` and one level down."""
        for node in heavy:
            ways = paths.pop(node) >> 1
            if node.level != level:
                a = b = node
            else:
                if node.children is None:
                    one, zero = node.function.cofactors()  # type: ignore[misc]
                    node.children = self._node(one), self._node(zero)
                a, b = node.children
            if a.weight:
                high[a] = high.get(a, 0) + ways
            if b.weight:
                low[b] = low.get(b, 0) + ways
