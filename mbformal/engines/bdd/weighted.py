"""A prior on a diagram, as a weight for each value of each level.

A condition that is one Boolean parameter weighs that parameter's level. Any other gets a flag: a level of
its own, which `ties` makes equal to the condition.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from math import prod
from typing import Any

from oxidd.bcdd import BCDDFunction, BCDDManager

from mbformal import limits
from mbformal.circuit.nodes import Node, variables, walk
from mbformal.circuit.order import Order
from mbformal.engines.bdd.node_counts import NodeCounts
from mbformal.engines.protocol import Factor, Outgrown

_BYTES_PER_ENTRY = 200


def _literal(root: Node) -> Node | None:
    node = root.args[0] if root.op == "not" else root
    return node if node.op == "var" else None


def with_flags(order: Order, prior: Sequence[Factor]) -> tuple[Any, ...]:
    """The order, with a place `(factor, 0)` for each flag: after the variables that decide it."""
    last = {variable: level for level, (variable, _) in enumerate(order)}
    after: dict[int, list[tuple[Factor, int]]] = {}
    for factor in prior:
        root = factor.circuit.root
        if _literal(root) is None:
            # Flags that share a part, and waited for it, would each have to be remembered until then.
            own = variables(filter(None, map(_literal, root.args))) if root.op == "and" else []
            level = max((last.get(v, -1) for v in own or variables(walk(root))), default=-1)
            after.setdefault(level, []).append((factor, 0))
    places: list[list[Any]] = [
        after.get(-1, []),
        *([place, *after.get(level, [])] for level, place in enumerate(order)),
    ]
    return tuple(place for run in places for place in run)


class _Folded(NodeCounts):
    """A number for each node, from those of its children and its level."""

    def __init__(
        self, manager: BCDDManager, true: int, join: Callable[[int, int, int], int], room: int
    ) -> None:
        super().__init__(manager)
        self[self.true], self._join = true, join
        self.room = room // (_BYTES_PER_ENTRY + true.bit_length() // 8)

    def _descend(self, node: BCDDFunction, depth: int) -> int:
        high, low = self._children(node, depth)
        if not len(self) & 1023:
            limits.check()
            if len(self) > self.room:
                raise Outgrown
        number = self[node] = self._join(high, low, node.node_level() or 0)
        return number


class Weighted:
    """`condition(root)` is a condition's diagram. `levels` are those of the parameters."""

    def __init__(
        self,
        manager: BCDDManager,
        order: Sequence[Any],
        levels: Sequence[int],
        prior: Sequence[Factor],
        condition: Callable[[Node], BCDDFunction],
        max_memory: int,
    ) -> None:
        self.manager, self.levels, self._condition, self._room = manager, levels, condition, max_memory
        level_of = {place: level for level, (place, _) in enumerate(order)}
        self.pairs = [(1, 1)] * len(order)  # each level's weight when it is 1, and when it is 0
        self._flags: list[tuple[int, Node]] = []
        for factor in prior:
            root, yes, no = factor.circuit.root, factor.yes, factor.no
            if (literal := _literal(root)) is None:
                self._flags.append((level := level_of[factor], root))
            else:
                level, (yes, no) = level_of[literal.data], (yes, no) if literal is root else (no, yes)
            self.pairs[level] = self.pairs[level][0] * yes, self.pairs[level][1] * no
        self._walked = sorted({*levels, *(level for level, _ in self._flags)})
        self._whole = prod(map(sum, self.pairs))
        self.forget()

    def forget(self) -> None:
        """Let go of every node."""
        pairs = [(yes, no, yes + no) for yes, no in self.pairs]

        def mean(high: int, low: int, level: int) -> int:
            yes, no, both = pairs[level]
            return (high * yes + low * no) // both

        self._sums = _Folded(self.manager, self._whole, mean, self._room)
        self._dictator: tuple[BCDDFunction | None, BCDDFunction | None] = None, None

    @cached_property
    def ties(self) -> BCDDFunction:
        flags = sorted(self._flags, key=lambda flag: -flag[0])
        equal = (self.manager.var(level) ^ ~self._condition(root) for level, root in flags)
        return reduce(BCDDFunction.__and__, equal, self.manager.true())

    def weight(self, subset: BCDDFunction) -> int:
        if len(self._sums) > min(self._sums.room // 4, 2**18):
            self.forget()
        return self._sums.weigh(subset & self.ties) >> len(self.pairs) - len(self._walked)

    def lightest(self, subset: BCDDFunction) -> int:
        def least(high: int, low: int, level: int) -> int:
            yes, no = self.pairs[level]
            return (min(high * yes, low * no) or high * yes or low * no) // min(yes, no)

        return _Folded(self.manager, prod(map(min, self.pairs)), least, self._room).weigh(subset & self.ties)

    def draw(self, subset: BCDDFunction, index: int) -> tuple[list[int], int]:
        """The bits and the weight of the hypothesis that covers `index`, if all lie side by side."""
        node, sums, bits, weight = subset & self.ties, self._sums, {}, 1
        above = 1 << len(self.pairs) - len(self._walked)
        for level in self._walked:
            high, low = node.cofactors() if node.node_level() == level else (node, node)  # type: ignore[misc]
            yes, no = self.pairs[level]
            above *= yes + no
            zeros = sums.weigh(low) // above * no
            bits[level] = int(index >= zeros)
            node, index, by = (high, index - zeros, yes) if bits[level] else (low, index, no)
            index, weight = index // by, weight * by
        return [bits[level] for level in self.levels], weight

    def leader(self, subset: BCDDFunction, rule: BCDDFunction) -> int | None:
        """The label of a hypothesis that outweighs all others together, if there is one."""
        known, point = self._dictator
        if known is not subset:
            # It stays one in every subset that holds it. Otherwise it would cover the middle of the weight.
            if known is None or point is None or point & subset != point or subset & known != subset:
                total = self.weight(subset)
                bits, weight = self.draw(subset, total // 2)
                point = None
                if 2 * weight > total:
                    point = self.manager.true()
                    for level, bit in zip(reversed(self.levels), reversed(bits), strict=True):
                        point &= self.manager.var(level) if bit else self.manager.not_var(level)
            self._dictator = subset, point
        return None if point is None else int((point & rule).satisfiable())
