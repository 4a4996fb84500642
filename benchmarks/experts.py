"""The peers: Halving written by hand for one class, with no Z3 and no mbformal.

Each takes the class's size and a stream, and yields for each round its prediction and the count of
the survivors after it.
"""

from collections.abc import Callable, Iterator
from typing import Any

from oxidd.bcdd import BCDDFunction, BCDDManager
from workloads import SLOTS, STATES, Stream

Rounds = Iterator[tuple[bool, int]]


def _manager(variables: int, cache: int = 2**16) -> tuple[BCDDManager, list[BCDDFunction]]:
    manager = BCDDManager(2**25, cache, 1)
    return manager, [manager.var(i) for i in manager.add_vars(variables)]


def _halving(
    manager: BCDDManager, alive: BCDDFunction, rule: Callable[[Any], BCDDFunction], stream: Stream
) -> Rounds:
    """Conjoin, count one side, subtract for the other."""
    n = manager.num_vars()
    total, collect_at = alive.sat_count(n), 2**17
    for x, y in stream:
        says = rule(x)
        ones = alive & says
        count = ones.sat_count(n)
        prediction = 2 * count >= total
        if prediction != y:
            alive, total = (ones, count) if y else (alive & ~says, total - count)
        if manager.approx_num_inner_nodes() > collect_at:
            manager.gc()
            collect_at = 3 * manager.approx_num_inner_nodes() + 2**17
        yield prediction, total


def _term(true: BCDDFunction, bits: list[BCDDFunction]) -> tuple[BCDDFunction, Callable[[Any], BCDDFunction]]:
    """A conjunction whose switches "on" and "off" alternate in `bits`: its constraint and its rule."""
    pairs = list(zip(bits[::2], bits[1::2], strict=True))[::-1]
    allowed = true
    for on, off in pairs:
        allowed &= ~(on & off)
    needs = [(~on, ~off) for on, off in pairs]

    def rule(x: list[bool]) -> BCDDFunction:
        says = true
        for need, value in zip(needs, reversed(x), strict=True):
            says &= need[value]
        return says

    return allowed, rule


def conjunction(n: int, stream: Stream) -> Rounds:
    manager, bits = _manager(2 * n)
    return _halving(manager, *_term(manager.true(), bits), stream)


def dnf(n: int, stream: Stream) -> Rounds:
    manager, bits = _manager(4 * n)
    (a, first), (b, second) = _term(manager.true(), bits[: 2 * n]), _term(manager.true(), bits[2 * n :])
    return _halving(manager, a & b, lambda x: first(x) | second(x), stream)


def sparse(n: int, stream: Stream) -> Rounds:
    manager, bits = _manager(n)
    false, upward = manager.false(), bits[::-1]
    at_most = [manager.true()] * 4
    for bit in upward:
        at_most = [bit.ite(at_most[k - 1] if k else false, at_most[k]) for k in range(4)]

    def rule(x: list[bool]) -> BCDDFunction:
        says = false
        for bit, value in zip(upward, reversed(x), strict=True):
            if value:
                says |= bit
        return says

    return _halving(manager, at_most[3], rule, stream)


def box(width: int, stream: Stream) -> Rounds:
    sides = len(stream[0][0])
    manager, bits = _manager(2 * sides * width)
    true = alive = manager.true()
    ends = []  # for each side, last first: the pairs (not low bit, high bit), least significant first
    for side in reversed(range(sides)):
        own = bits[2 * side * width : 2 * (side + 1) * width]
        ends.append([(~low, high) for low, high in zip(own[-2::-2], own[::-2], strict=True)])
        ordered = true
        for not_low, high in ends[-1]:
            ordered = (not_low & high) | ((not_low | high) & ordered)
        alive &= ordered

    def rule(x: list[int]) -> BCDDFunction:
        says = true
        for pairs, value in zip(ends, reversed(x), strict=True):
            above = below = true
            for not_low, high in pairs:
                if value & 1:
                    above, below = not_low | above, high & below
                else:
                    above, below = not_low & above, high | below
                value >>= 1
            says &= above & below
        return says

    return _halving(manager, alive, rule, stream)


def mushroom(tests: int, stream: Stream) -> Rounds:
    manager, bits = _manager(9 * SLOTS + 1, 2**20)
    columns = range(len(stream[0][0]))
    sizes = [max(x[column] for x, _ in stream) + 1 for column in columns]
    firsts = [sum(sizes[:column]) for column in columns]
    alive, slots = manager.true(), []
    for slot in reversed(range(SLOTS)):
        *index, negated, output = bits[9 * slot : 9 * slot + 9]
        equals, valid = [], manager.false()
        for k in range(tests):
            equals.append(manager.true())
            for position, bit in enumerate(reversed(index)):
                equals[k] &= bit if k >> position & 1 else ~bit
            valid |= equals[k]
        alive &= valid
        slots.append((equals, negated, output))

    def rule(x: list[int]) -> BCDDFunction:
        says = bits[-1]
        for equals, negated, output in slots:
            holds = manager.false()
            for first, value in zip(firsts, x, strict=True):
                holds |= equals[first + value]
            says = (holds ^ negated).ite(output, says)
        return says

    return _halving(manager, alive, rule, stream)


def parity(n: int, stream: Stream) -> Rounds:
    """Gaussian elimination over GF(2). Bit 0 of an equation is its right-hand side."""
    equations: dict[int, int] = {}
    for x, y in stream:
        form = 0
        for value in x:
            form = (form | value) << 1
        while row := equations.get(form.bit_length()):
            form ^= row
        prediction = form != 0
        if prediction != y:
            equations[form.bit_length()] = form ^ y
        yield prediction, 1 << n - len(equations)


def automaton(states: int, stream: Stream) -> Rounds:
    """A NumPy table with one integer for each automaton still alive."""
    import numpy as np

    alive = np.arange(2 ** (4 * STATES + states), dtype=np.uint32)
    for (length, *letters), y in stream:
        state = np.zeros_like(alive)
        for letter in letters[:length]:
            state = alive >> (4 * state + 2 * letter) & 3
        says = alive >> (4 * STATES + state) & 1
        prediction = 2 * int(np.count_nonzero(says)) >= len(alive)
        if prediction != y:
            alive = alive[says == y]
        yield prediction, len(alive)


def sparse_table(n: int, stream: Stream) -> Rounds:
    """A NumPy table with one row for each choice of up to three features; n stands for no feature."""
    import numpy as np

    a, b, c = np.ogrid[: n + 1, : n + 1, : n + 1]
    alive = np.array(np.nonzero(((a < b) | (b == n)) & ((b < c) | (c == n))))
    for x, y in stream:
        says = np.array([*x, False])[alive].any(axis=0)
        prediction = 2 * int(np.count_nonzero(says)) >= len(says)
        if prediction != y:
            alive = alive[:, says == y]
        yield prediction, alive.shape[1]


EXPERTS = {f.__name__: f for f in (conjunction, dnf, sparse, box, mushroom, parity)}
TABLES = {"automaton": automaton, "sparse": sparse_table}
